import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { filesHolding, git, until, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const KEY = "sk-abcdefghijklmnopqrstuvwxyz0123";
const concern = (severity: string) =>
  JSON.stringify({
    verdict: "needs-changes",
    summary: "No.",
    findings: [{ severity, title: "Wrong file", explanation: "It is b." }],
  });
const AGREES = JSON.stringify({ verdict: "passed", summary: "It holds.", findings: [] });

/** Each role says what `data` has for it, or crashes, hangs or writes. */
const turn = async (agent, prompt) => {
  const role = /You are the (skeptic|verifier|lead)/.exec(prompt)?.[1] ?? (process.argv[3] || "first");
  const line = agent.data[role] ?? `${role} read ${agent.fs.readFileSync("README.md", "utf8").trim()}`;
  if (line === "crash") process.exit(1);
  if (line === "limit") agent.fail(429, "Too many requests");
  if (line === "hang") return agent.gate("never").then(() => {});
  if (line === "write") agent.write("planted.txt", "x");
  await agent.say(line);
};

function createDebate(data = {}, settings = {}) {
  const world = createWorld({ turn }, { data });
  const as = (name: string) => ({ ...world.fake, args: [...world.fake.args, name] });
  world.configure({ runtimes: { fake: world.fake, b: as("second"), c: as("third") }, ...settings });
  const discuss = (...args: string[]) => world.belay("discuss", ...args, "--json");
  const checkouts = () => readdirSync(join(world.home, "worktrees"));
  return {
    ...world,
    discuss,
    checkouts,
    team: () => discuss("where?", "--mode", "team", "--runtime", "fake", "--runtime", "b", "--runtime", "c"),
  };
}
const said = ({ messages }) =>
  messages.map(({ role, runtime, text, state }) => [role, runtime, state === "completed" ? text : state]);

it("answers from the checkout as it is, goes on, becomes a task, and leaves nothing in the repository", async () => {
  const world = createDebate();
  writeFiles(world.repository, { "README.md": "uncommitted\n" });
  const { id } = (await world.discuss(`what is in it? ${KEY}`)).json;
  writeFiles(world.repository, { "README.md": "newer\n" });
  const second = await world.discuss("and now?", "--continue", id.slice(0, 4));
  expect(said(second.json)).toEqual([
    ["user", null, "what is in it? sk-[redacted]"],
    ["agent", "fake", "first read uncommitted"],
    ["user", null, "and now?"],
    ["agent", "fake", "first read newer"],
  ]);
  expect(world.prompts()).toEqual([
    expect.stringContaining(KEY),
    expect.stringMatching(/held a secret.*first read uncommitted.*and now\?/s),
  ]);
  expect(world.checkouts()).toEqual([]);
  expect(filesHolding(world.home, KEY)).toEqual([]);
  expect(await world.json("list")).toEqual([]);
  expect(git(world.repository, "for-each-ref", "--format=%(refname)")).toEqual("refs/heads/trunk");
  expect(git(world.repository, "worktree", "list").split("\n").length).toEqual(1);

  await world.run("--from", id);
  expect(JSON.stringify(world.received("session/prompt").at(-1))).toMatch(/do the work.*first read newer/);
  expect(await world.json("discussions")).toMatchObject([{ id, mode: "direct", busy: false }]);
  await world.belay("discussions", id, "--rm");
  expect(await world.json("discussions")).toEqual([]);
});

it("talks about a task's files, and changes nothing of the task", async () => {
  const world = createDebate();
  const { id, worktree } = (await world.run()).json;
  writeFiles(worktree, { "README.md": "the task's\n" });
  const before = await world.show(id);
  expect(said((await world.discuss("is it done?", "--task", id)).json)[1][2]).toBe("first read the task's");
  expect(world.prompts()[1].includes("do the work")).toEqual(true);
  expect(await world.show(id)).toEqual(before);
});

it("goes on with its attachments, on another model, and about the checkout once its task is gone", async () => {
  const world = createDebate();
  const task = (await world.run()).json;
  writeFiles(task.worktree, { "README.md": "the task's\n" });
  writeFiles(world.repository, { "README.md": "the checkout's\n", "log.txt": "a quince fell" });
  const { id } = (await world.discuss("why?", "--task", task.id, "--attach", "log.txt")).json;
  await world.belay("rm", task.id);
  expect(said((await world.discuss("and?", "--continue", id)).json).at(-1)[2]).toBe("first read the checkout's");
  await world.run("--from", id);
  expect(world.received("session/prompt").map((sent) => JSON.stringify(sent).includes("a quince fell"))).toEqual([
    false,
    true,
    true,
    true,
  ]);
  await world.discuss("you?", "--continue", id, "--model", "one");
  expect((await world.discuss("you?", "--continue", id, "--model", "two")).json.runtimes).toEqual(["fake:two"]);
});

it("keeps a panel's other answers when one agent fails or writes, and shows none the others'", async () => {
  const world = createDebate({ second: "crash", third: "write" });
  const { code, json } = await world.discuss("where?", "--runtime", "fake", "--runtime", "b", "--runtime", "c");
  expect(code).toEqual(0);
  expect(json.mode).toEqual("panel");
  expect(said(json).slice(1)).toEqual([
    ["agent", "fake", "first read hello"],
    ["agent", "b", "recovery-required"],
    ["agent", "c", "failed"],
  ]);
  expect(new Set(world.prompts()).size).toBe(1);
  expect(
    world.checkouts().map((name) => readFileSync(join(world.home, "worktrees", name, "planted.txt"), "utf8")),
  ).toEqual(["x"]);
  await world.belay("discussions", json.id, "--rm");
  expect(world.checkouts()).toEqual([]);
});

describe("a team", () => {
  it.for([8, 1])(
    "corrects once for a material concern, and keeps all four messages, with %i agents at once",
    async (maxConcurrentRuns) => {
      const world = createDebate(
        { skeptic: concern("Major"), verifier: concern("blocker"), lead: "It is b." },
        { maxConcurrentRuns },
      );
      expect(said((await world.team()).json).slice(1)).toEqual([
        ["lead", "fake", "first read hello"],
        ["skeptic", "b", concern("Major")],
        ["verifier", "c", concern("blocker")],
        ["correction", "fake", "It is b."],
      ]);
      expect(world.prompts().map((prompt) => prompt.split("Wrong file").length - 1)).toEqual([0, 0, 0, 2]);
      expect(world.checkouts()).toEqual([]);
    },
  );

  it.for([
    [concern("minor"), "objects, but names nothing material"],
    ["Looks good to me!", "gave no usable judgement"],
    ['{"verdict": "passed", "findings": [{"oops', "gave no usable judgement"],
    ["crash", "recovery-required"],
  ])("makes no correction after %s, and does not show it as agreement", async ([skeptic, shown]) => {
    const world = createDebate({ skeptic, verifier: AGREES });
    const { id, messages } = (await world.team()).json;
    expect(messages.map(({ critique }) => critique?.verdict === "passed")).toEqual([false, false, false, true]);
    expect((await world.belay("discussions", id)).stdout).toContain(`skeptic: b  ${shown}\n`);
  });

  it("asks for no correction once a critic has met the limit of the lead's runtime", async () => {
    const world = createDebate({ skeptic: concern("major"), verifier: "limit" });
    const { json } = await world.discuss(
      "where?",
      "--mode",
      "team",
      "--runtime",
      "fake",
      "--runtime",
      "b",
      "--runtime",
      "fake",
    );
    expect({ last: json.messages.at(-1).error?.code, prompts: world.prompts().length }).toEqual({
      last: "usage-limit",
      prompts: 3,
    });
  });

  it("asks no critic if the lead fails", async () => {
    const world = createDebate({ first: "crash" });
    const { code, json } = await world.team();
    expect(code).toEqual(3);
    expect(json.messages.length).toEqual(2);
    expect(world.prompts().length).toEqual(1);
  });

  it("goes on without the terminal, takes one question at a time, and stops without a correction", async () => {
    const world = createDebate({ skeptic: concern("major"), verifier: "hang" });
    const { id } = (await world.discuss("where?", "--mode", "team", "--detach")).json;
    await until(async () => (await world.json("discussions", id)).messages[2]?.critique);
    expect((await world.discuss("more", "--continue", id)).json.error.code).toBe("discussion-busy");
    const stopped = await world.json("discussions", id, "--stop");
    expect(stopped.busy).toEqual(false);
    expect(stopped.messages.map(({ state }) => state)).toEqual(["completed", "completed", "completed", "interrupted"]);
    expect(world.checkouts()).toEqual([]);
  });
});

it.for([
  [["--mode", "team", "--runtime", "fake", "--runtime", "nobody"], "unknown-runtime"],
  [["--mode", "panel"], "usage"],
  [["--mode", "direct", "--runtime", "fake", "--runtime", "b"], "usage"],
  [["--continue", "zzz"], "unknown-discussion"],
] as const)("refuses %j before anything is sent", async ([flags, code]) => {
  const world = createDebate();
  const refused = await world.discuss("where?", ...flags);
  expect(refused.code).toEqual(2);
  expect(refused.json.error.code).toEqual(code);
  expect(world.prompts()).toEqual([]);
  expect(await world.json("discussions")).toEqual([]);
});
