import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Client } from "../src/operations/client.ts";
import { OPERATION_NAMES } from "../src/operations/table.ts";
import { Store } from "../src/store/store.ts";
import { createRepository, filesHolding, git, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const ACTORS = {
  person: [{ kind: "person", name: "cli" }],
  editor: [{ kind: "person", name: "acp" }],
  device: [{ kind: "device", name: "phone" }],
  reader: [{ kind: "device", name: "tablet" }, { isReadOnly: true }],
  agent: [{ kind: "agent", name: "mcp" }],
  deliverer: [{ kind: "agent", name: "mcp", granted: ["deliver"] }],
};

/** Who may call each operation. A new one must be given its row. */
const ALLOWED = {
  "person editor device reader agent deliverer": `
    issues batches showBatch list show diff wait events eventsBefore controls conflicts recentConflicts rank receipt queue
    inbox request comments recipe recipeText showPreview discussions showDiscussion designs showDesign zipDesign runtimes
    runtime sandbox workers setup repository cards changes detail brief toolCall checkOutput files blob image outlook
    search completions eventsAfter access`,
  "person editor device agent deliverer": `
    run plan race batch stopBatch split start refine send retry set fork rewind update revert stop check review follow
    watch addComment recipeDraft preview stopPreview cancelPreview discuss stopDiscussion design serveDesign restoreDesign`,
  "person editor device deliverer": "merge mergeAll pr",
  "person editor device": `
    decide accept dismiss setControl resumeBatch rewritePrompt editUnsent removeUnsent removeComment setViewed
    dismissFailure markRead`,
  "person editor": `
    rm gc removeDiscussion shell open writeRecipe exportDesign issueWorkerToken revokeWorkerToken pair devices revokeDevice`,
};

/** The inputs that need more than their operation does, and who may give them. */
const GUARDED = [
  ["run", { sandbox: "off" }, "person editor"],
  ["run", { withChanges: true }, "person editor"],
  ["run", { attachments: ["/etc/hostname"] }, "person editor"],
  ["run", { approvals: "all" }, "person editor device"],
  ["run", { checks: ["true"] }, "person editor agent deliverer"],
  ["batch", { text: "tasks: [{ id: a, prompt: p, checks: [ls] }]" }, "person editor agent deliverer"],
  ["set", { task: "none", checks: ["true"] }, "person editor"],
  ["set", { task: "none", dropChecks: true }, "person editor"],
  ["check", { task: "none", updateSettings: true }, "person editor"],
  ["merge", { task: "none", force: true }, "person editor"],
  ["pr", { task: "none", verify: false }, "person editor"],
  ["send", { task: "none", prComments: ["1"] }, "person editor device"],
  ["decide", { request: "none", decision: { type: "approve", always: true } }, "person editor"],
  ["preview", { task: "none", approve: "digest" }, "person editor"],
  ["resumeBatch", { batch: "none", maxCost: 9 }, "person editor"],
];

async function setUp() {
  const world = createWorld({ turn: async (agent) => agent.log(await agent.ask({ title: "Run", kind: "execute" })) });
  const store = await Store.open(world.home);
  onTestFinished(() => store.close());
  const clientOf = (name: string, limits = {}) => new Client(store, ACTORS[name][0], { ...ACTORS[name][1], ...limits });
  const codeOf = (client: Client, operation: string, input: object) =>
    client.callWith(operation, input).then(
      () => "done",
      ({ code }) => code,
    );
  /** Those who get past the rights, to whatever else is wrong with the call. */
  async function whoMay(operation: string, input: object) {
    const names = Object.keys(ACTORS);
    const codes = await Promise.all(names.map((name) => codeOf(clientOf(name), operation, input)));
    return names.filter((_, at) => codes[at] !== "forbidden").join(" ");
  }
  return { ...world, clientOf, codeOf, whoMay };
}

it("allows each operation to these actors, and to no others", async () => {
  const { whoMay } = await setUp();
  const wanted = Object.entries(ALLOWED).flatMap(([actors, names]) =>
    names
      .trim()
      .split(/\s+/)
      .map((name) => [name, actors]),
  );
  const found = await Promise.all(
    OPERATION_NAMES.map(async (name) => [name, await whoMay(name, { noSuchField: true })]),
  );
  expect(Object.fromEntries(found)).toEqual(Object.fromEntries(wanted));
});

it.each(GUARDED)("allows %s with %j to: %s", async (operation, input, actors) => {
  const { whoMay, run, repository } = await setUp();
  // A device may name only a repository that has a task.
  const place = ["run", "batch"].includes(operation) && (await run("--backlog")) && { cwd: repository, base: "none" };
  expect(await whoMay(operation, { ...input, ...place })).toBe(actors);
});

it("lets a device or an agent read and stop a task that is not confined, and nothing more", async () => {
  const { clientOf, codeOf, ...world } = await setUp();
  const { id: task } = await world.detach();
  const { id: request } = await world.pendingRequest();
  const driving = [
    ["send", { task, prompt: "more" }],
    ["decide", { request, decision: { type: "approve" } }],
    ["fork", { task }],
    ["check", { task }],
    ["merge", { task }],
    ["set", { task, title: "Mine" }],
  ];
  for (const name of ["device", "deliverer"]) {
    const codes = await Promise.all(driving.map(([operation, input]) => codeOf(clientOf(name), operation, input)));
    expect(codes).toEqual(driving.map(() => "forbidden"));
    expect([await codeOf(clientOf(name), "show", { task }), await codeOf(clientOf(name), "stop", { task })]).toEqual([
      "done",
      "done",
    ]);
  }
  expect(world.prompts()).toHaveLength(1);
});

it("keeps a client within its repositories", async () => {
  const { clientOf, codeOf, ...world } = await setUp();
  const { id: task } = await world.detach();
  const { id: request } = await world.pendingRequest();
  const inside = clientOf("agent", { scope: [world.repository] });
  const outside = clientOf("agent", { scope: [world.user] });
  const named = [
    ["show", { task }],
    ["request", { request }],
    ["events", { task }],
    ["stop", { task }],
  ];
  for (const [operation, input] of [...named, ["run", { prompt: "p", cwd: world.repository }]])
    expect([operation, await codeOf(outside, operation, input)]).toEqual([operation, "forbidden"]);
  expect([await outside.call("list", {}), await outside.call("inbox", {})]).toEqual([[], []]);
  expect([await inside.call("list", {}), await inside.call("inbox", {})]).toMatchObject([
    [{ id: task }],
    [{ id: request }],
  ]);
  for (const operation of ["events", "cards", "conflicts", "gc"])
    expect(await codeOf(inside, operation, {})).toBe("forbidden");
  for (const [operation, input] of named) expect(await codeOf(inside, operation, input)).toBe("done");
});

it.each(["agent", "device"])("starts no %s's task from a stash", async (name) => {
  const { clientOf, repository, ...world } = await setUp();
  await world.detach();
  writeFiles(repository, { "README.md": "private" });
  git(repository, "stash");
  const started = clientOf(name).call("run", { prompt: "p", cwd: repository, base: "stash" });
  await expect(started).rejects.toMatchObject({ code: "forbidden", option: "base" });
});

it("runs no Git in a repository that an agent made to pass for the user's", async () => {
  const { clientOf, codeOf, repository, root, ...world } = await setUp();
  const { id } = await world.detach();
  await world.pendingRequest();
  const { worktree } = await world.show(id);
  const ran = join(root, "filter-ran");
  const disguises = {
    plain() {},
    noted: (folder) =>
      writeFiles(folder, {
        ".git/belay/repository": JSON.stringify({ path: repository, gitDir: `${repository}/.git` }),
      }),
    halfNoted: (folder) => writeFiles(folder, { ".git/belay/repository": JSON.stringify({ path: repository }) }),
    borrowed(folder) {
      rmSync(join(folder, ".git"), { recursive: true });
      writeFiles(folder, { ".git": readFileSync(join(worktree, ".git")) });
    },
    pointed: (folder) => git(folder, "config", "core.worktree", repository),
  };
  const clients = [clientOf("agent", { scope: [repository] }), clientOf("device")];
  for (const parent of [worktree, repository])
    for (const [name, disguise] of Object.entries(disguises)) {
      const cwd = createRepository(join(parent, name), { ".gitattributes": "* filter=own", a: "a" });
      git(cwd, "config", "filter.own.clean", `touch ${ran}; cat`);
      writeFiles(cwd, { a: "b" });
      disguise(cwd);
      for (const client of clients)
        expect([name, await codeOf(client, "run", { prompt: "p", cwd })]).toEqual([name, "forbidden"]);
    }
  expect(existsSync(ran)).toBe(false);
  git(repository, "worktree", "add", "../linked");
  for (const client of clients)
    for (const cwd of [repository, worktree, join(root, "linked")])
      expect(await codeOf(client, "repository", { cwd })).toBe("done");
});

it("gives the output of a tool call only under its own task", async () => {
  const { clientOf, codeOf, ...world } = await setUp();
  const [mine, other] = [await world.detach(), await world.detach()];
  const input = { task: mine.id, run: other.run.id, id: "call" };
  expect(await codeOf(clientOf("agent"), "toolCall", input)).toBe("unknown-run");
});

it("keeps a first prompt that waits in the backlog, unless a person replaces it", async () => {
  const world = createWorld();
  const { id } = (await world.run("--backlog")).json;
  expect((await world.json("send", id, "go on")).error.code).toBe("nothing-to-follow");
  expect((await world.show(id)).unsent).toHaveLength(1);
  await world.json("send", id, "instead", "--new-session");
  expect(world.prompts()).toEqual([expect.stringContaining("instead")]);
});

it("masks and objects to a secret that only the shell of the task's run has", async () => {
  const secret = "only-in-the-first-shell";
  const turn = (agent) => agent.write("db.txt", `${"é".repeat(70_000)}\n${process.env.DB_PASSWORD}\n`);
  const world = createWorld({ turn }, { env: { DB_PASSWORD: secret }, passed: ["DB_PASSWORD"] });
  const { id, worktree } = (await world.run()).json;
  delete world.environment.DB_PASSWORD;
  writeFiles(worktree, { "db.txt": `moved: ${secret}\n` });
  expect((await world.belay("diff", id)).stdout).toContain("moved: [redacted]");
  expect((await world.show(id)).concerns).toMatchObject([{ kind: "credential", path: "db.txt" }]);
  expect(filesHolding(world.home, secret)).toEqual([join(worktree, "db.txt")]);
  const fork = await world.json("fork", id, "--new-session");
  expect((await world.belay("diff", fork.id)).stdout).toContain("moved: [redacted]");
});
