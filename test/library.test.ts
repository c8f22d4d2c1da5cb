import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { BelayError, openHome } from "../src/index.ts";
import { writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const asksToWrite = {
  turn: async (agent) => {
    if ((await agent.ask({ title: "Write", kind: "edit", locations: [{ path: "a.txt" }] })) === "yes")
      agent.write("a.txt", "");
  },
};

it("starts a task, iterates its events and decides a request", async () => {
  const world = createWorld(asksToWrite);
  const belay = await openHome(world.home);
  onTestFinished(() => belay.close());
  await expect(belay.run({ prompt: "work", cwd: world.repository, approvals: "ALL" })).rejects.toBeInstanceOf(
    BelayError,
  );

  const { id } = await belay.run({ prompt: "work", cwd: world.repository, checks: ["test -f a.txt"] });
  const kinds = [];
  for await (const event of belay.events(id, { follow: true })) {
    kinds.push(event.kind);
    if (event.kind === "request.opened") await belay.decide(event.payload.id, { type: "approve" });
  }
  expect(kinds).toEqual([
    ...["run.started", "session.opened", "prompt.sent", "request.opened", "request.closed", "turn.ended"],
    ...["checks.started", "check.started", "check.finished", "run.ended"],
  ]);
  expect((await belay.task(id)).checks).toMatchObject([{ status: "passed" }]);
});

it("refuses an option that is misspelt or of the wrong type", async () => {
  const belay = await openHome(createWorld().home);
  onTestFinished(() => belay.close());
  await expect(belay.run({ prompt: "work", check: ["true"] })).rejects.toThrow(/Unrecognized key: "check"/);
  await expect(belay.merge("any", { force: "false" })).rejects.toThrow(/force: It must be true or false/);
});

it("runs the manual's example, which merges only what passed", async () => {
  const world = createWorld(asksToWrite);
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync("docs/scripting.md", "utf8"));
  writeFiles(world.user, { "task.mjs": example, ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  mkdirSync(join(world.user, "node_modules"));
  symlinkSync(resolve("."), join(world.user, "node_modules/belay-agents"));
  const run = (check: string) =>
    promisify(execFile)(process.execPath, [join(world.user, "task.mjs"), "work", check], {
      cwd: world.repository,
      env: world.environment,
    });

  await expect(run("test -f b.txt")).rejects.toMatchObject({ code: 1, stderr: "" });
  expect(existsSync(join(world.repository, "a.txt"))).toBe(false);
  expect((await run("test -f a.txt")).stdout).toMatch(/ is done\n$/);
  expect(existsSync(join(world.repository, "a.txt"))).toBe(true);
});
