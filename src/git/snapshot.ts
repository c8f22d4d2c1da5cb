import { existsSync } from "node:fs";
import { link, rename, rm } from "node:fs/promises";
import { relative } from "node:path";
import { newId } from "../model/id.ts";
import { commitTree, git, gitLine, gitRecords, joinRecords } from "./git.ts";
import { findCommit } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

const BYTES = { encoding: "latin1" } as const;

/** The Git tree of everything in the worktree that is not ignored. It reads only the files that changed. */
export async function snapshot(worktree: Worktree): Promise<string> {
  // Git replaces an index and never edits one, so a hard link is a private copy that any number of readers can take.
  const scratch = { ...worktree, index: `${worktree.index}-${newId(8)}` };
  await link(worktree.index, scratch.index);
  try {
    let edits = await findEdits(scratch);
    if (edits.some(({ path }) => /(^|\/)\.gitignore$/.test(path))) {
      // An earlier snapshot may hold files that are ignored by now.
      await git(scratch, ["read-tree", "--reset", worktree.base]);
      edits = await findEdits(scratch);
    }
    await stage(scratch, edits);
    for (const submodule of worktree.submodules) await stageSubmodule(scratch, submodule);
    const tree = await gitLine(scratch, ["write-tree"]);
    await rename(scratch.index, worktree.index);
    return tree;
  } finally {
    await rm(scratch.index, { force: true });
  }
}

interface Edit {
  path: string;
  deleted: boolean;
}

async function findEdits(worktree: Worktree): Promise<Edit[]> {
  const status = [
    "status",
    "--porcelain=v1",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=dirty",
  ];
  const edits = (await gitRecords(worktree, status, BYTES))
    .filter((record) => record[1] !== " ")
    .map((record) => ({ path: record.slice(3), deleted: record[1] === "D" }));
  const nested = edits.filter(({ path }) => path.endsWith("/"));
  if (nested.length === 0) return edits;

  // Git would record a repository inside the worktree as a link and leave out its files. An index entry below it
  // makes Git walk it as a plain folder; the entry has no file, so it is reported as deleted and goes again.
  const empty = await gitLine(worktree, ["hash-object", "-w", "--stdin"]);
  const input = joinRecords(nested.map(({ path }) => `100644 ${empty}\t${path}.belay-placeholder`));
  await git(worktree, ["update-index", "--replace", "-z", "--index-info"], { ...BYTES, input });
  return findEdits(worktree);
}

async function stage(worktree: Worktree, edits: Edit[]): Promise<void> {
  for (const deleted of [true, false]) {
    const input = joinRecords(edits.filter((edit) => edit.deleted === deleted).map(({ path }) => path));
    const mode = deleted ? ["--force-remove"] : ["--add", "--remove", "--replace"];
    if (input) await git(worktree, ["update-index", ...mode, "-z", "--stdin"], { ...BYTES, input });
  }
}

/** Uncommitted edits in a submodule are linked as a commit of their own, so that they change the parent's tree too. */
async function stageSubmodule(parent: Worktree, submodule: Worktree): Promise<void> {
  if (!existsSync(`${submodule.path}/.git`)) return;
  const tree = await snapshot(submodule);
  const head = (await findCommit(submodule, "HEAD")) ?? submodule.base;
  const clean = tree === (await gitLine(submodule, ["rev-parse", `${head}^{tree}`]));
  const commit = clean ? head : await commitTree(submodule, tree, head, "Uncommitted changes");
  const input = joinRecords([`160000 ${commit}\t${relative(parent.path, submodule.path)}`]);
  await git(parent, ["update-index", "--replace", "-z", "--index-info"], { input });
}
