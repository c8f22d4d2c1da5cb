// The ignored files that the checkout's `.worktreeinclude` gives to every worktree.

import { createHash } from "node:crypto";
import { constants, existsSync, readFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { gitRecords, joinRecords } from "../git/git.ts";
import { includedIn, noteIncluded } from "../git/include.ts";
import type { Repository } from "../git/repository.ts";
import type { Worktree } from "../git/worktree.ts";
import { runSystemProgram } from "../process/copy.ts";
import { foldersAbove, isAccessible, isDirect, ownStats, targetStats } from "../process/paths.ts";
import { secretsInFile } from "../secrets/files.ts";
import { isCredentialFile } from "../secrets/variables.ts";
import { isDependency } from "./dependencies.ts";

const MAX_SEARCHED_BYTES = 256 * 1024;
const MAX_SEARCHED_FILES = 200;

/** Without dependencies, which a task gets in a layer. */
export async function findIncluded(repository: Repository): Promise<string[]> {
  const patterns = join(repository.path, ".worktreeinclude");
  if (!existsSync(patterns)) return [];
  const matching = await gitRecords(repository, [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    `--exclude-from=${patterns}`,
  ]);
  const dependencies = [...new Set(matching.flatMap(foldersAbove))].filter((path) =>
    isDependency(repository.path, path),
  );
  const wanted = matching.filter((path) => !dependencies.some((folder) => path.startsWith(`${folder}/`)));
  const input = joinRecords(wanted.map((path) => `./${path}`));
  const ignored = await gitRecords(repository, ["check-ignore", "-z", "--stdin"], { input, accept: [1] });
  return ignored.map((path) => path.slice("./".length));
}

/** Copies those that the worktree lacks, and keeps all of them out of its snapshots. No agent may be at work in it. */
export async function copyIncluded(worktree: Worktree, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const source = (path: string): string => join(worktree.repository.path, path);
  const missing = paths.filter((path) => isDirect(worktree.path, path) && !ownStats(join(worktree.path, path)));
  // First, so that no copy is ever there without being known as one.
  noteIncluded(worktree, {
    ...Object.fromEntries(paths.map((path) => [path, digestOf(source(path))])),
    ...includedIn(worktree),
    ...Object.fromEntries(missing.map((path) => [path, digestOf(source(path))])),
  });
  for (const path of missing) {
    // A link to a file is followed, since a sandbox would not show where it leads.
    const dereference = targetStats(source(path))?.isFile() === true;
    const links = dereference ? { dereference } : { verbatimSymlinks: true };
    await cp(source(path), join(worktree.path, path), { recursive: true, mode: constants.COPYFILE_FICLONE, ...links });
  }
}

/** Of the files as the checkout has them now, and as they were copied. What an agent wrote must not choose what is masked. */
export function includedSecrets(worktree: Worktree, more: string[] = []): string[] {
  const copies = includedIn(worktree);
  const checkout = worktree.repository.path;
  const rank = (path: string): number => (isCredentialFile(basename(path)) ? 0 : path.split("/").length);
  const likeliestFirst = [...new Set([...Object.keys(copies), ...more])].sort((a, b) => rank(a) - rank(b));
  return likeliestFirst.slice(0, MAX_SEARCHED_FILES).flatMap((path) => {
    const copy = join(worktree.path, path);
    const files = [
      join(checkout, path),
      ...(isDirect(worktree.path, path) && ownStats(copy)?.isFile() && digestOf(copy) === copies[path] ? [copy] : []),
    ];
    const examples = ["example", "sample", "template"].map((ending) => textOf(join(checkout, `${path}.${ending}`)));
    // What the project publishes as an example is no secret.
    return files.flatMap((file) => secretsInFile(textOf(file))).filter((value) => !examples.join().includes(value));
  });
}

/** The copies that nobody has changed. A large one must be the same as the checkout's. */
export async function unchangedCopies(worktree: Worktree): Promise<string[]> {
  const unchanged: string[] = [];
  for (const [path, copied] of Object.entries(includedIn(worktree))) {
    const copy = join(worktree.path, path);
    const isLarge = (ownStats(copy)?.size ?? 0) > MAX_SEARCHED_BYTES;
    const compare = (): Promise<boolean> =>
      runSystemProgram("cmp", ["-s", copy, join(worktree.repository.path, path)]).then(
        () => true,
        () => false,
      );
    if (isLarge ? await compare() : digestOf(copy) === copied) unchanged.push(path);
  }
  return unchanged;
}

function textOf(file: string): string {
  const stats = targetStats(file);
  const isSmall = stats?.isFile() && stats.size <= MAX_SEARCHED_BYTES && isAccessible(file, "read");
  return isSmall ? new TextDecoder().decode(readFileSync(file)) : "";
}

function digestOf(file: string): string {
  return createHash("sha256").update(textOf(file)).digest("hex");
}
