import { chmodSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { commitFiles, git, until, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const FILES = { ".gitignore": "ignored/\n", "src/deep/a.txt": "one\n", "ignored/x": "" };

async function setUp() {
  const world = createWorld({ turn: (agent) => agent.write("new.txt", "new\n") }, { files: FILES });
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  const { id, worktree } = (await world.run("--check", "true")).json;
  /** Lists until that needs no Git, and so comes from memory. */
  const listFromMemory = () =>
    until(async () => {
      const { stdout, stderr } = await world.start(["list", "--json"], { env: { BELAY_DEBUG: "1" } }).done;
      return !stderr.includes("git ") && JSON.parse(stdout)[0];
    });
  const filesOf = ({ tree, baseCommit, changes, lines, checks, phase }) => ({
    tree,
    baseCommit,
    changes,
    lines,
    checks,
    phase,
  });
  /** `show` always asks Git. */
  async function expectNoticed(name: string, change: () => unknown) {
    const before = filesOf(await listFromMemory());
    await change();
    const listed = filesOf((await world.json("list"))[0]);
    expect({ name, ...listed }).toEqual({ name, ...filesOf(await world.show(id)) });
    expect({ name, ...listed }).not.toEqual({ name, ...before });
  }
  return { ...world, id, worktree, listFromMemory, expectNoticed };
}

it("lists from memory only while nothing has changed, however the files are changed", async () => {
  const { worktree, repository, user, expectNoticed, listFromMemory } = await setUp();
  const file = join(worktree, "src/deep/a.txt");
  expect((await listFromMemory()).checks).toMatchObject([{ status: "passed", stale: false }]);
  await expectNoticed("an edit that keeps size and time", () => {
    const { atime, mtime } = statSync(file);
    writeFiles(worktree, { "src/deep/a.txt": "two\n" });
    utimesSync(file, atime, mtime);
  });
  expect((await listFromMemory()).checks).toMatchObject([{ stale: true }]);
  await expectNoticed("a mode", () => chmodSync(file, 0o755));
  await expectNoticed("a new file", () => writeFiles(worktree, { "src/deep/b.txt": "", "ignored/y": "" }));
  await expectNoticed("an ignore rule", () => writeFiles(repository, { ".git/info/exclude": "b.txt\n" }));
  await expectNoticed("an ignored file that is added", () => git(worktree, "add", "--force", "ignored/y"));
  await expectNoticed("its edit", () => writeFiles(worktree, { "ignored/y": "edited" }));
  writeFiles(worktree, { "c.txt": "" });
  writeFiles(user, { ignores: "c.txt" });
  await expectNoticed("the user's settings", () =>
    writeFiles(user, { ".gitconfig": `[core]\nexcludesFile = ${user}/ignores` }),
  );
  writeFiles(user, {
    ".gitconfig": "[include]\npath = ~/.gitconfig.local",
    ".gitconfig.local": "[include]\npath = more",
  });
  await expectNoticed("settings that those include", () =>
    writeFiles(user, { more: `[core]\nexcludesFile = ${user}/ignores` }),
  );
  renameSync(worktree, `${worktree}-moved`);
  symlinkSync(`${worktree}-moved`, worktree);
  await expectNoticed("a removal behind a link", () => rmSync(file));
});

it("notices when the target takes a task's commits, and when a merged task is edited", async () => {
  const { id, worktree, repository, expectNoticed, listFromMemory, ...world } = await setUp();
  commitFiles(worktree, { "own.txt": "own\n" });
  await expectNoticed("the target", () => git(repository, "pull", "--ff-only", worktree, "HEAD"));
  writeFiles(worktree, { "more.txt": "more\n" });
  await world.belay("check", id);
  await world.belay("merge", id);
  expect(readFileSync(join(repository, "more.txt"), "utf8")).toBe("more\n");
  await listFromMemory();
  commitFiles(repository, { "later.txt": "" });
  const { stderr } = await world.start(["list"], { env: { BELAY_DEBUG: "1" } }).done;
  expect(stderr, "the target's later moves cost a merged task nothing").not.toContain("git ");
  await expectNoticed("an edit after the merge", () => writeFiles(worktree, { "more.txt": "else\n" }));
  writeFiles(worktree, { "more.txt": "more\n" });
  const { changes } = await listFromMemory();
  await world.belay("gc");
  expect(await listFromMemory()).toMatchObject({ phase: "archived", changes });
});

it("gives a task its changes back when its merge is undone after an update", async () => {
  const { id, worktree, repository, expectNoticed, ...world } = await setUp();
  const before = git(repository, "rev-parse", "HEAD");
  commitFiles(worktree, { "own.txt": "own\n" });
  for (const command of ["check", "merge", "update"]) expect((await world.belay(command, id)).code).toBe(0);
  await expectNoticed("the undoing", () => git(repository, "reset", "--hard", before));
});
