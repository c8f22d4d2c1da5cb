import { mkdirSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createRepository, git, scratchFolder, until, writeFiles } from "../../test/support/scratch.ts";
import { createWorktree } from "./create.ts";
import { locateRepository } from "./repository.ts";
import { snapshot } from "./snapshot.ts";

async function worktreeWith(files) {
  const root = scratchFolder();
  const { repository } = await locateRepository(createRepository(join(root, "main"), files));
  const base = git(repository.path, "rev-parse", "HEAD");
  const [path, gitDir, index, objects] = ["task", "git", "index", "store/objects"].map((name) => join(root, name));
  const worktree = { repository, base, path, gitDir, index, objects, target: null, confined: false };
  await createWorktree(worktree);
  const listed = async () => git(path, "ls-tree", "-r", "--name-only", await snapshot(worktree)).split("\n");
  return { worktree, listed, at: (name) => join(worktree.path, name), repository: repository.path };
}

it("reads only the edited file among 30,000, and notices an edit that keeps size and modification time", async () => {
  const files = Object.fromEntries(Array.from({ length: 30_000 }, (_, n) => [`d${n % 100}/f${n}`, "same\n"]));
  const { worktree, at, repository } = await worktreeWith(files);
  utimesSync(at("d0/f0"), 1e9, 1e9);
  // Git rereads files from the index's own second, and compares change times in whole seconds.
  await until(() => Date.now() - statSync(at("d0/f0")).ctimeMs > 1100);
  const before = await snapshot(worktree);

  // From here on Git leaves a line in `reads` for each file whose content it reads.
  const reads = join(repository, "reads");
  git(repository, "config", "filter.count.clean", `echo %f >> '${reads}'; cat`);
  writeFiles(repository, { ".git/info/attributes": "* filter=count\n" });
  writeFileSync(at("d0/f0"), "edit\n");
  utimesSync(at("d0/f0"), 1e9, 1e9);
  expect(git(worktree.path, "diff-tree", "-r", "--name-only", before, await snapshot(worktree))).toBe("d0/f0");
  expect(statSync(reads).size).toBeLessThanOrEqual("d0/f0\n".length * 3);
});

it("follows a file that becomes a folder, and a folder that becomes a link", async () => {
  const { listed, at } = await worktreeWith({ a: "", "b/file": "", "c/file": "" });
  for (const name of ["a", "b"]) rmSync(at(name), { recursive: true });
  writeFiles(at("."), { "a/inner": "" });
  symlinkSync("c", at("b"));
  expect(await listed()).toEqual(["a/inner", "b", "c/file"]);
});

it("holds the files of a repository made inside the worktree", async () => {
  const { listed, at } = await worktreeWith({ a: "" });
  createRepository(at("app"), { "main.c": "", ".gitignore": "*.o", "main.o": "" });
  createRepository(at("app/no commit"), null);
  writeFiles(at("app/no commit"), { "draft.c": "" });
  createRepository(at("empty"), null);
  expect(await listed()).toEqual(["a", "app/.gitignore", "app/main.c", "app/no commit/draft.c"]);
});

it("holds those files also once that repository is committed as a link", async () => {
  const { worktree, listed, at } = await worktreeWith({ a: "" });
  createRepository(at("app"), { "main.c": "" });
  git(worktree.path, "add", "--all");
  git(worktree.path, "commit", "--message", "Link");
  expect(await listed()).toEqual(["a", "app/main.c"]);
});

it("does not depend on earlier snapshots when a file comes to be ignored", async () => {
  const { listed, at } = await worktreeWith({ "kept.log": "" });
  writeFiles(at("."), { "new.log": "" });
  expect(await listed()).toContain("new.log");
  writeFiles(at("."), { ".gitignore": "*.log\n" });
  expect(await listed()).toEqual([".gitignore", "kept.log"]);
});

it("holds a tracked file that is ignored, also after it was gone for a while, and one committed by force", async () => {
  const { worktree, listed, at } = await worktreeWith({ "dist/app.js": "" });
  writeFiles(at("."), { ".gitignore": "dist\n" });
  rmSync(at("dist"), { recursive: true });
  expect(await listed()).toEqual([".gitignore"]);
  writeFiles(at("dist"), { "app.js": "rebuilt", "forced.js": "", "other.js": "" });
  git(worktree.path, "add", "--force", "dist/forced.js");
  git(worktree.path, "commit", "--message", "Force");
  expect(await listed()).toEqual([".gitignore", "dist/app.js", "dist/forced.js"]);
});

// macOS refuses such names.
it.runIf(process.platform === "linux")("holds a file whose name is not UTF-8", async () => {
  const { listed, at } = await worktreeWith({ a: "" });
  mkdirSync(at("d"));
  writeFileSync(Buffer.concat([Buffer.from(at("d/caf")), Buffer.from([0xe9])]), "");
  expect(await listed()).toEqual(["a", String.raw`"d/caf\351"`]);
});
