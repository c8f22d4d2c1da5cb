import { type BigIntStats, existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { git, gitRecords, gitSetting } from "../git/git.ts";
import { submodulesOf } from "../git/submodules.ts";
import type { Worktree } from "../git/worktree.ts";
import { digest } from "../model/digest.ts";

/** A mark for each thing that a read-only turn must leave alone, by its name. */
export type Fingerprint = Map<string, string>;

/**
 * Covers every file of the worktree, ignored or not, the repository's hooks and settings, and the task's refs and index.
 * It leaves out what other tasks change. Throws if any part cannot be read.
 */
export async function fingerprint(worktree: Worktree, branch: string | null): Promise<Fingerprint> {
  const marks: Fingerprint = new Map();
  markFiles(marks, Buffer.from(worktree.path), "", byTimes);
  await markRepository(marks, worktree, branch, ".git/");
  return marks;
}

export function differences(before: Fingerprint, after: Fingerprint): string[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => Buffer.from(name, "latin1").toString())
    .sort();
}

async function markRepository(
  marks: Fingerprint,
  worktree: Worktree,
  branch: string | null,
  prefix: string,
): Promise<void> {
  const { gitDir, repository } = worktree;
  const configured = await gitSetting(repository, "core.hooksPath", "path");
  const elsewhere = configured !== "/dev/null" && configured;
  const shared = ["hooks", "info/exclude", "info/attributes"].map((name) => [
    prefix + name,
    join(repository.gitDir, name),
  ]);
  for (const [name = "", path = ""] of [
    ...shared,
    ...(elsewhere ? [[elsewhere, resolve(repository.path, elsewhere)]] : []),
  ])
    if (existsSync(path)) markFiles(marks, Buffer.from(path), name, byContent);
  const own = { path: worktree.path, gitDir };
  const [users, tasks, staged, head, tip] = await Promise.all([
    gitRecords(repository, ["config", "-z", "--list", "--show-scope"]),
    gitRecords(own, ["config", "-z", "--list", "--show-scope"]),
    git(own, ["ls-files", "-z", "--stage"]),
    git(own, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]),
    branch && git(own, ["for-each-ref", `refs/heads/${branch}`]),
  ]);
  const settings = [...users, ...tasks];
  // A push from any checkout writes settings for its branch.
  const relevant = settings.filter(
    (setting, at) => /^(local|worktree)$/.test(settings[at - 1] ?? "") && !setting.startsWith("branch."),
  );
  for (const [name, value] of Object.entries({ config: relevant, index: staged, HEAD: [head, tip] }))
    marks.set(prefix + name, digest({ value }));
  for (const [position, submodule] of submodulesOf(worktree).entries())
    await markRepository(marks, submodule, null, `${prefix}modules/${position}/`);
}

type Mark = (path: Buffer, stats: BigIntStats) => string;

/**
 * No program can set a change time, so an edit shows even if it keeps the size and the modification time. But it also
 * changes when another task's package manager adds a hard link to a file that both share.
 */
const byTimes: Mark = (_, { ino, mode, size, nlink, mtimeNs, ctimeNs }) =>
  `${ino} ${mode} ${size} ${nlink > 1n ? mtimeNs : ctimeNs}`;

/** Another task's setup may install the same hooks again. */
const byContent: Mark = (path, stats) =>
  stats.isFile() ? digest({ mode: Number(stats.mode), content: readFileSync(path, "latin1") }) : byTimes(path, stats);

function markFiles(marks: Fingerprint, path: Buffer, name: string, mark: Mark): void {
  const stats = lstatSync(path, { bigint: true });
  if (!stats.isDirectory()) return void marks.set(name, mark(path, stats));
  marks.set(`${name}/`, `${stats.mode}`);
  for (const entry of readdirSync(path, "buffer"))
    markFiles(marks, Buffer.concat([path, Buffer.from("/"), entry]), join(name, entry.toString("latin1")), mark);
}
