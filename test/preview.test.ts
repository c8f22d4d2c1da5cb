import { once } from "node:events";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { processes } from "../src/process/table.ts";
import { startBoard } from "./support/board.ts";
import { APP, approveAndStart, setRecipe, textAt } from "./support/preview.ts";
import { filesHolding, until, writeFiles } from "./support/scratch.ts";
import { createWorld, isRunning, killHard } from "./support/world.ts";

const KEY = "sk-abcdefghijklmnopqrstuvwxyz0123";

async function createApp(recipe?: object | string, script = {}, setting = {}) {
  const world = createWorld(script, { files: { ...APP, ".gitignore": "*.local\n" }, ...setting });
  if (recipe !== "") setRecipe(world, recipe);
  const task = (await world.run()).json;
  const checkouts = () => readdirSync(join(world.home, "worktrees")).filter((name) => name !== task.id);
  return { ...world, task, checkouts, preview: (...flags: string[]) => world.json("preview", task.id, ...flags) };
}

it("runs nothing until its digest is approved, and asks again only when what it runs has changed", async () => {
  const world = await createApp();
  const { id } = world.task;
  const refused = await world.belay("preview", id);
  expect({ code: refused.code, stderr: refused.stderr }).toEqual({
    code: 2,
    stderr: expect.stringMatching(/\$ node app\.mjs.*--approve \w{16}/s),
  });
  expect((await world.preview("--approve", "0123")).error.code).toEqual("recipe-unapproved");
  expect(world.checkouts()).toEqual([]);
  expect((await approveAndStart(world, id)).json.state).toBe("serving");
  setRecipe(world, "# The same.\r\nservices:\r\n  web:\r\n    run: node app.mjs\r\n");
  writeFiles(world.task.worktree, { ".belay/preview.yaml": "services: { web: touch planted }" });
  expect((await world.preview()).state).toBe("serving");
  setRecipe(world, { services: { web: { run: "node app.mjs", env: { MODE: "other" } } } });
  expect((await world.preview()).error.code).toBe("recipe-unapproved");
});

it("starts steps in order on a copy with the ignored files, masks their output, and stops without leftovers", async () => {
  const recipe = {
    jobs: { build: { run: "cat page.local > link.local; echo $$ >&2", needs: ["api"] } },
    services: {
      api: { run: "sleep 0.3; node app.mjs", ready: { http: "/health" } },
      web: {
        run: "setsid sleep 600 & echo pid $!; node app.mjs",
        needs: ["build"],
        env: { API: "http://127.0.0.1:$API_PORT" },
      },
      worker: { run: "touch up; sleep 600", ready: { command: "test -f up" } },
    },
    open: "web",
  };
  const world = createWorld({}, { files: { ...APP, ".gitignore": "*.local\n" }, env: { SHOP_TOKEN: "quince-4711" } });
  world.configure({ repositories: { [world.repository]: { env: ["SHOP_TOKEN"] } } });
  setRecipe(world, recipe);
  const { id, worktree, tree } = (await world.run()).json;
  writeFiles(worktree, { "page.local": " and built" });
  symlinkSync(join(worktree, "page.txt"), join(worktree, "link.local"));
  const { url, steps } = (await approveAndStart(world, id)).json;
  expect(await textAt(url)).toEqual("start and built");
  expect(steps.map(({ status }) => status)).toEqual(["succeeded", "ready", "ready", "ready"]);
  expect((await world.belay("preview", id, "--logs")).stdout).toContain("api | serving start [redacted]");
  expect(await world.json("send", id, "go on")).toMatchObject({ tree, changes: [], run: { state: "completed" } });

  expect(await world.json("preview", id, "--stop")).toMatchObject({ state: "stopped", url: null });
  await expect(fetch(url)).rejects.toThrow();
  expect(isRunning(Number(/pid (\d+)/.exec(steps[2].output)?.[1]))).toBe(false);
  expect(readdirSync(join(world.home, "worktrees"))).toEqual([id]);
  expect(filesHolding(world.home, "quince-4711")).toEqual([]);
});

it("keeps its address, and leaves the old one serving when a restart fails", async () => {
  const world = await createApp();
  const { id, worktree } = world.task;
  const { url } = (await approveAndStart(world, id)).json;
  writeFiles(worktree, { "page.txt": "broken" });
  const failed = await world.belay("preview", id);
  expect({ code: failed.code, stdout: failed.stdout }).toEqual({
    code: 1,
    stdout: expect.stringMatching(/The page is broken.*web exited with code 1.*still serves/s),
  });
  expect([await world.preview("--logs"), await textAt(url)]).toMatchObject([
    { state: "failed", url, stale: true, steps: [{ status: "failed" }], earlierSteps: [{ status: "ready" }] },
    "start",
  ]);
  writeFiles(worktree, { "page.txt": "mended" });
  expect([await world.preview(), await textAt(url)]).toMatchObject([{ state: "serving", url, stale: false }, "mended"]);

  await fetch(`${url}exit`).catch(() => {});
  expect(await until(async () => (await world.preview("--logs")).error)).toMatchObject({
    message: "The service web exited with code 4.",
  });
  const squatter = createServer().listen(Number(new URL(url).port), "127.0.0.1");
  await once(squatter, "listening");
  const moved = await world.preview();
  squatter.close();
  expect(moved.url === url).toEqual(false);
  expect(await textAt(moved.url)).toEqual("mended");
  await world.belay("rm", id);
  await expect(fetch(moved.url)).rejects.toThrow();
  expect(world.checkouts()).toEqual([]);
});

it("stops a restart alone, and keeps a long log moving", async () => {
  const web = "test -f slow && sleep 600; yes | head -c 1500000; echo at last; node app.mjs";
  const world = await createApp({ services: { web } });
  const { id, worktree } = world.task;
  const { url } = (await approveAndStart(world, id)).json;
  await until(async () => (await world.preview("--logs")).steps[0].output.includes("at last"));
  writeFiles(worktree, { slow: "" });
  expect((await world.preview("--detach")).state).toBe("starting");
  const { body } = await (await startBoard(world)).api(`DELETE /tasks/${id}/preview/start`);
  expect([body, await textAt(url)]).toMatchObject([{ state: "serving", url, steps: [{ status: "ready" }] }, "start"]);
});

it("leaves nothing once its supervisor is killed", async () => {
  const world = await createApp({ services: { web: "echo pid $$; exec node app.mjs" } });
  const { steps } = (await approveAndStart(world, world.task.id)).json;
  const board = await startBoard(world);
  const { cards } = await board.get("/cards");
  expect(cards[0]).toMatchObject({ kind: "preview", owner: world.task.id });
  await board.kill();
  const parentOf = (pid: number) => processes.get(pid).parent;
  const service = Number(/pid (\d+)/.exec(steps[0].output)?.[1]);
  await killHard(parentOf(parentOf(service)));
  expect([await world.preview("--logs"), isRunning(service), world.checkouts()]).toMatchObject([
    { state: "failed", url: null },
    false,
    [],
  ]);
});

it.for([
  [
    { services: { web: { run: "sleep 600", timeout: "300ms" } } },
    1,
    /service web was not ready within 0\.3s.*127\.0\.0\.1 at `\$PORT`/,
  ],
  [
    { jobs: { build: "exit 3" }, services: { web: { run: "node app.mjs", needs: ["build"] } } },
    1,
    /job build exited with code 3/,
  ],
  [{ services: { web: { run: "node app.mjs", cwd: "gone" } } }, 1, /has no folder gone/],
  ["services:\n  web:\n    rum: node app.mjs\n", 2, /preview\.yaml:3: unknown key "rum". Did you mean "run"/],
  [{ services: { web: `KEY=${KEY} node app.mjs` } }, 2, /service web holds a secret.*variable/],
  ["", 2, /There is no .*preview\.yaml.*--draft/],
] as const)("names the cause and the fix for %j", async ([recipe, exit, words]) => {
  const world = await createApp(recipe);
  const { code, json } = await approveAndStart(world, world.task.id);
  expect(code).toEqual(exit);
  expect(`${json.error.message} ${json.error.hint}`).toEqual(expect.stringMatching(words));
  expect(world.checkouts()).toEqual([]);
});

describe("a draft", () => {
  const turn = async (agent, prompt) => {
    if (!prompt.startsWith("Write a recipe")) return;
    agent.log({
      copy: process.cwd(),
      db: agent.fs.existsSync("db.yml") && agent.fs.readFileSync("db.yml", "utf8"),
      files: agent.fs.readdirSync(".", { recursive: true }).sort(),
    });
    if (agent.data === "crash") process.exit(1);
    if (agent.data === "hang") await agent.hang();
    if (agent.data === "write") agent.write("planted", "");
    await agent.say(JSON.stringify({ yaml: agent.data, notes: "I guessed the port." }));
  };
  const seen = (world) => until(() => world.log().find(({ note }) => note?.copy)?.note);
  const leftOf = (world) =>
    [world.checkouts(), readdirSync(join(world.home, "tasks")).filter((name) => name !== world.task.id)].flat();

  it("is made from a copy without secrets or links, and is saved only when accepted, never over a recipe", async () => {
    const yaml = "services:\n  web: node app.mjs\n";
    const world = await createApp("", { turn }, { data: yaml });
    const { id, worktree } = world.task;
    writeFiles(worktree, {
      ".env": "A=1",
      "src/key.js": `key = "${KEY}"`,
      "src/ok.js": "",
      "logo.png": Buffer.from([0, 255]),
      "ignored.local": "",
      ...Object.fromEntries([".mcp.json", ".envrc", ".nvmrc", "prod.env", "secrets.yml"].map((name) => [name, ""])),
      "db.yml": "host: db\r\npassword: quince\r\ntoken: $TOKEN\r\n",
    });
    symlinkSync("page.txt", join(worktree, "link"));
    expect(await world.preview("--draft")).toEqual({ yaml, notes: "I guessed the port.", problem: null });
    expect((await seen(world)).files).toEqual([".git", ".nvmrc", "app.mjs", "db.yml", "page.txt", "src", "src/ok.js"]);
    expect(leftOf(world)).toEqual([]);
    expect((await seen(world)).db).toBe("host: db\r\n[a line with a secret is left out]\r\ntoken: $TOKEN\r\n");
    expect(existsSync(join(world.repository, ".belay"))).toBe(false);

    const board = await startBoard(world);
    const save = async (text: string) => (await board.api(`PUT /tasks/${id}/recipe`, { yaml: text })).body;
    expect((await save("services: {}")).error.code).toBe("invalid-settings");
    expect(await save(yaml)).toMatchObject({ approved: false, recipe: { open: "web" } });
    expect((await save(yaml)).error.code).toEqual("recipe-exists");
    expect((await world.preview("--draft")).error.code).toEqual("recipe-exists");
  });

  it.for(["crash", "write", ""])("leaves no copy after the agent's %j", async (data) => {
    const world = await createApp("", { turn }, { data });
    expect((await world.preview("--draft")).error.code).toEqual("draft-failed");
    expect(leftOf(world)).toEqual([]);
  });

  it("leaves no copy after the command and the supervisor are killed", async () => {
    const world = await createApp("", { turn }, { data: "hang" });
    const command = world.start(["preview", world.task.id, "--draft"]);
    const { pid } = await world.noted("hanging");
    await killHard(command.child.pid);
    await killHard(processes.get(pid).parent);
    await world.belay("list");
    expect(leftOf(world)).toEqual([]);
  });
});
