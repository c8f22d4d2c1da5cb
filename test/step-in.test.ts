import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { git, until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";

describe("shell", () => {
  it("runs a command in the worktree with its input, its words and its exit code, as a run of the task", async () => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh("true");
    const script = 'cat > typed.txt; echo "$0"; echo oops >&2; exit 7';
    const result = await world.start(["shell", id, "--", "sh", "-c", script, "it's $HOME"], { input: "by hand" }).done;
    expect(result).toMatchObject({ code: 7, stdout: "it's $HOME\n", stderr: "oops\n" });
    expect(read(worktree, "typed.txt")).toBe("by hand");
    const { runs, tree } = await world.show(id);
    expect(runs.at(-1)).toMatchObject({ purpose: "shell", state: "completed", tree });
  });

  it("has the task to itself, and ends when the task is stopped", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("true");
    const { output, done } = world.start(["shell", id, "--", "sh", "-c", "echo in; exec sleep 600"]);
    await until(() => output.stdout);
    expect(await world.refusal("send", id, "true")).toEqual([2, "task-busy"]);
    await world.belay("stop", id);
    expect((await done).code).toBe(130);
  });
});

it("opens the worktree in the user's editor", async () => {
  const world = createShellWorld();
  const { id, worktree } = await world.sh("true");
  writeFiles(world.root, { editor: `#!/bin/sh\nprintf '%s\\n' "$@" > ${world.root}/opened` });
  chmodSync(join(world.root, "editor"), 0o755);
  await world.start(["open", id], { env: { VISUAL: `${world.root}/editor --wait` } }).done;
  expect(read(world.root, "opened")).toBe(`--wait\n${worktree}\n`);
  const missing = await world.start(["open", id, "--json"], { env: { VISUAL: "no-such-editor" } }).done;
  expect(missing.json.error.code).toBe("no-editor");
});

it("needs no task's id inside its worktree, and still takes another's", async () => {
  const world = createShellWorld();
  const [own, other] = [await world.sh("mkdir deep; touch deep/a"), await world.sh("true")];
  const inside = async (...args: string[]) =>
    (await world.start([...args, "--json"], { cwd: join(own.worktree, "deep") }).done).json;
  expect((await inside("show")).id).toBe(own.id);
  expect((await inside("show", other.id)).id).toBe(other.id);
  expect((await inside("fork", "zz99xx")).error.code).toBe("unknown-task");
  expect((await inside("run", "true", "--with-changes")).error.hint).toContain("fork");
  expect(await inside("send", "touch b")).toMatchObject({ id: own.id, changes: [{ path: "b" }, {}] });
  expect((await inside("rewind", own.run.id)).changes).toHaveLength(1);
  expect((await inside("rewind")).error.message).toContain("missing required argument 'run'");
  expect((await world.json("show")).error.message).toContain("missing required argument 'task'");
});

it("starts from uncommitted work, and leaves that in place", async () => {
  const world = createShellWorld({ files: { "a.txt": "old\n", ".gitignore": "*.log\n" } });
  writeFiles(world.repository, { "a.txt": "edited\n", "staged.txt": "s", "new.txt": "n", "ignored.log": "" });
  world.git("add", "staged.txt");
  const status = world.git("status", "--short");
  const task = await world.sh("cp a.txt copy.txt", "--with-changes");
  expect(task.changes.map(({ path }) => path)).toEqual(["a.txt", "copy.txt", "new.txt", "staged.txt"]);
  expect({
    copy: read(task.worktree, "copy.txt"),
    warnings: task.warnings,
    status: world.git("status", "--short"),
  }).toEqual({ copy: "edited\n", warnings: [], status });
  expect(git(task.worktree, "rev-parse", "HEAD")).toBe(world.git("rev-parse", "HEAD"));
  expect(await world.refusal("run", "true", "--with-changes", "--base", "trunk")).toEqual([2, "usage"]);
});

it("starts a task that comes from a discussion of another from that one's files", async () => {
  const world = createShellWorld();
  const first = await world.sh("echo a > a.txt");
  const { id } = await world.json("discuss", "why?", "--task", first.id);
  expect(await world.sh("cp a.txt b.txt", "--from", id)).toMatchObject({
    parent: first.id,
    changes: [{ path: "a.txt" }, { path: "b.txt" }],
  });
  await world.belay("rm", first.id);
  expect((await world.belay("discuss", "and now?", "--continue", id)).stderr).toContain("read your checkout");
});
