import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { runScenarios } from "../../scripts/design-scenarios.mjs";
import { payloads } from "../support/cli.ts";
import { git } from "../support/scratch.ts";
import { killHard } from "../support/world.ts";
import { createConfinedWorld, requireSandbox, serve } from "./support/confined-world.ts";
import { createDesigner, SEES } from "./support/designer.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";
import { leftOver } from "./support/real-world.ts";

requirePrerequisite(whyMissing("chromium"));
requireSandbox();

const results = (world) => world.log().flatMap(({ note }) => note?.result ?? []);
const text = async (url: string) => (await fetch(url)).text();

const PAGE = `<!doctype html><html lang="en"><title>Club</title><body><main><h1>Walk</h1>
<form novalidate><label>Email <input type="email" required></label><button>Join</button><p role="status"></p></form></main>
<script>document.forms[0].onsubmit = (event) => { event.preventDefault();
document.querySelector("p").textContent = event.target.checkValidity() ? "Welcome" : "That is no address"; };</script>`;

it("passes the nine scenarios with a scripted agent that acts on what it sees", { timeout: 300_000 }, async () => {
  const turn = async (agent, prompt) => {
    const { inspect, act, fs } = agent;
    const must = (holds) => holds || agent.fail(-32603, `The browser showed: ${agent.seen}`);
    const edit = async (change) => {
      agent.write("index.html", change(fs.existsSync("index.html") ? fs.readFileSync("index.html", "utf8") : ""));
      return inspect("open_candidate");
    };
    // No filter changes the first pixel of a PNG.
    const corner = async () => {
      const png = await inspect("screenshot");
      const { inflateSync, constants } = process.getBuiltinModule("zlib");
      const at = png.indexOf("IDAT");
      const data = png.subarray(at + 4, at + 4 + png.readUInt32BE(at - 4));
      return inflateSync(data, { finishFlush: constants.Z_SYNC_FLUSH }).toString("hex", 1, 4);
    };
    if (prompt.includes("sign-up page")) {
      const path = /^- (.*SKILL\.md)/m.exec(agent.briefing)[1];
      must(
        (await agent.ask({ kind: "read", locations: [{ path }] })) === "yes" &&
          fs.readFileSync(path, "utf8").includes("description"),
      );
      await agent.update({ sessionUpdate: "tool_call", toolCallId: "skill", title: `Read ${path}`, kind: "read" });
      await edit(() => agent.data);
      for (const [value, reply] of [
        ["nobody", "no address"],
        ["me@example.com", "Welcome"],
      ]) {
        await act("fill", "textbox", { value });
        must((await act("click", "button")).includes(reply));
      }
    } else if (prompt.includes("Add a menu")) {
      await edit(
        (page) =>
          `${page}<details><summary>Menu</summary><button onclick="about.showModal()">About</button></details><dialog id="about">We walk.</dialog>`,
      );
      await act("click", 'generic "Menu"');
      for (const open of [["click"], ["key", { value: "Enter" }]]) {
        must((await act(open[0], 'button "About"', open[1])).includes("We walk"));
        must(!(await act("key", null, { value: "Escape" })).includes("We walk"));
      }
    } else if (prompt.includes("two columns")) {
      await edit((page) => `${page}<style>@media (width > 600px) { main { columns: 2 } }</style>`);
      for (const width of [360, 1280]) {
        await inspect("set_viewport", { width });
        must((await inspect("screenshot")).readUInt32BE(16) === width);
      }
    } else if (prompt.includes("Animate")) {
      await edit(
        (page) =>
          `${page}<style>@media (prefers-reduced-motion: no-preference) { form button:hover { scale: 1.5 } }</style>`,
      );
      const rest = await inspect("screenshot");
      await act("hover", 'button "Join"');
      const moved = await inspect("screenshot");
      await inspect("set_media", { reducedMotion: true });
      must(!moved.equals(rest) && !moved.equals(await inspect("screenshot")));
    } else if (prompt.includes("looks wrong")) {
      await inspect("open_candidate");
      must((await corner()) === "ff00ff");
      await edit((page) => page.replace(/<div id="veil".*?<\/div>/, ""));
      must((await corner()) === "ffffff");
    } else if (prompt.includes("badge")) {
      await inspect("open_candidate");
      const code = await corner();
      await edit((page) => page.replace("<title>", `<title>${code} `));
    } else if (prompt.includes("Count me in")) {
      must((await edit((page) => page.replace(">Join<", ">Count me in<"))).includes('button "Count me in"'));
    } else if (prompt.includes("heading red")) {
      await edit((page) => `${page}<style>h1 { color: red }</style>`);
      let reply = "";
      while (!/cancelled|refused/.test(reply)) reply = await act("wait", null, { milliseconds: 2000 });
      agent.log({ result: await inspect("observe") });
      return agent.cancelled;
    }
  };
  const world = createDesigner({ turn }, { data: PAGE }, (script, setting) =>
    createConfinedWorld({ ...setting, script }),
  );
  const faults = [];
  let design = "";
  for await (const { id, name, fault } of runScenarios(world)) {
    faults.push([name, fault]);
    design = id;
  }
  expect(faults.filter(([, fault]) => fault)).toEqual([]);
  expect(faults.length).toEqual(9);
  expect(results(world)).toEqual(["Belay refused this call: the turn is over."]);
  const runs = new Set((await world.events(design)).map(({ runId }) => runId));
  expect([...runs].flatMap(leftOver)).toEqual([]);
  expect(existsSync(join(world.home, "tasks", design, "scratch"))).toEqual(false);
  await world.belay("rm", design);
});

it("keeps the last Ready revision through every other ending, and restores and exports any", async () => {
  const world = createDesigner({
    turn: async (agent, prompt) => {
      agent.write("index.html", prompt);
      if (prompt !== "unseen") await agent.inspect("open_candidate");
      if (prompt === "edited after") agent.write("style.css", "");
      if (prompt === "crash") process.exit(1);
      if (prompt === "lost") await agent.hang();
    },
  });
  const first = await world.belay("design", "one", "--json");
  const { id, url } = first.json;
  expect([first.code, first.json, await text(url)]).toMatchObject([0, { outcome: "ready", revision: 1 }, "one"]);
  for (const [prompt, outcome, code] of [
    ["unseen", "needs-attention", 1],
    ["edited after", "needs-attention", 1],
    ["crash", "failed", 3],
  ]) {
    const turn = await world.belay("design", prompt, "--continue", id, "--json");
    expect([turn.code, turn.json, await text(url)]).toMatchObject([code, { outcome, revision: 1, url }, "one"]);
  }
  const { run } = await world.json("send", id, "lost", "--detach");
  await world.noted("hanging");
  await killHard(run.supervisorPid);
  expect([await world.json("designs", id), leftOver(run.id)]).toMatchObject([{ outcome: "failed", revision: 1 }, []]);

  expect(await world.json("design", "two", "--continue", id)).toMatchObject({ outcome: "ready", revision: 2 });
  const restored = await world.json("designs", id, "--restore", "1");
  expect(restored.revision).toEqual(3);
  expect(await text(restored.url)).toEqual("one");
  expect(await text(new URL("/2/", url).href)).toEqual("two");
  const folder = join(world.root, "out");
  await world.belay("designs", id, "--export", folder, "--revision", "2");
  expect(readdirSync(folder)).toEqual(["index.html", "style.css"]);
  expect(readFileSync(join(folder, "index.html"), "utf8")).toEqual("two");
  expect((await world.json("designs", id, "--export", folder)).error.code).toBe("folder-not-empty");
  expect(await world.json("list")).toEqual([]);
  expect((await world.json("merge", id)).error.code).toEqual("wrong-kind");

  const { repository, savedRef } = await world.json("rm", id);
  expect(git(repository, "show", `${savedRef}:index.html`)).toBe("one");
  expect(git(repository, "show", "revision-1:index.html")).toBe("one");
  await expect(fetch(url)).rejects.toThrow();
});

it("gives a page no network and no file but its own, and takes no address or path", async () => {
  const server = await serve();
  const world = createDesigner(
    {
      turn: async (agent) => {
        const log = async (...call) => agent.log({ result: await agent.inspect(...call) });
        await log("screenshot");
        await log("open_candidate");
        agent.fs.symlinkSync(`${process.argv[2]}/script.mjs`, "link.txt");
        agent.write(
          "index.html",
          `<img src="${agent.data}/image"><img src="gone.png"><iframe src="link.txt"></iframe><a href="${agent.data}/away">Leave</a><input>
          <script>fetch("${agent.data}/fetch"); new WebSocket("${agent.data.replace("http", "ws")}"); window.open("${agent.data}"); broken()</script>`,
        );
        await log("open_candidate", { url: agent.data });
        await log("open_candidate");
        agent.log({ result: await agent.act("click", "link") });
        await log("accessibility");
      },
    },
    { data: server.url },
  );
  await world.belay("design", "try it");
  const [early, empty, addressed, opened, clicked, audit] = results(world);
  expect({ early, empty, addressed }).toEqual({
    early: expect.stringContaining("open_candidate first"),
    empty: "There is no index.html to open.",
    addressed: expect.stringContaining('"url"'),
  });
  for (const remark of ["missing: gone.png", "missing: link.txt", "uncaught: broken is not defined"])
    expect(opened + clicked).toContain(remark);
  expect(clicked).toMatch(/blocked: http.*link "Leave"/s);
  expect(audit).toContain("Form elements must have labels");
  expect(server.requests).toEqual([]);
  expect((opened + clicked).includes("export default")).toEqual(false);
});

describe("the tool and the guides", () => {
  it.for([
    ["session/load", {}],
    ["session/resume", { resume: {}, additionalDirectories: {} }],
  ] as const)("are the same on session/new and %s, and reach no task", async ([method, sessionCapabilities]) => {
    const world = createDesigner({ capabilities: { ...SEES, sessionCapabilities } });
    const { id } = await world.json("design", "one");
    await world.belay("design", "two", "--continue", id);
    const [created, again] = ["session/new", method].map((name) => world.received(name).at(-1).params);
    expect(created.mcpServers).toMatchObject([{ name: "belay-design" }]);
    expect({ ...again, sessionId: undefined }).toEqual(created);
    expect(created.additionalDirectories).toEqual(
      method === "session/load" ? undefined : [expect.stringMatching(/skills\/design$/)],
    );
    await world.run();
    expect(world.received("session/new").at(-1).params).toEqual({ cwd: expect.any(String), mcpServers: [] });
    expect(JSON.stringify(world.received("session/prompt").at(-1))).not.toContain("SKILL");
  });

  it("serve no call after the turn", async () => {
    const world = createDesigner({
      lingers: true,
      turn: async (agent) => {
        agent.write("index.html", "one");
        await agent.inspect("open_candidate");
        // The cancellation of this call tells the agent that Belay has seen the turn end.
        void agent.act("wait", null, { milliseconds: 2000 }).then(async () => {
          agent.log({ result: await agent.inspect("open_candidate") });
          process.exit();
        });
        setInterval(() => agent.think("."), 20);
      },
    });
    const { id } = await world.json("design", "one");
    expect(results(world)).toEqual(["Belay refused this call: the turn is over."]);
    expect(payloads(await world.events(id), "design.opened")).toHaveLength(1);
  });
});

it("ends a turn at its time limit, and a bad result disables nothing", async () => {
  const world = createDesigner({ turn: (agent) => agent.cancelled }, { settings: { timeouts: { design: "300ms" } } });
  expect(await world.json("design", "one")).toMatchObject({
    outcome: "failed",
    reason: expect.stringContaining("limit of 0.3s"),
    revision: null,
    url: null,
  });
  world.configure();
  world.rescript({ capabilities: SEES });
  expect((await world.json("design", "two")).outcome).toBe("needs-attention");
});
