// A worker's own repository for each of the board's, which holds the objects of its submodules too.

import { createReadStream, existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Order } from "../cluster/protocol.ts";
import { writeExcludes } from "../git/excludes.ts";
import { git, gitLines } from "../git/git.ts";
import { taskRefs } from "../git/holds.ts";
import { admitLargeFile, largeFile } from "../git/lfs.ts";
import { objectsOf, presentObjects } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { changeRefs } from "../git/state.ts";
import { BelayError } from "../model/error.ts";
import type { RunClient } from "./board-client.ts";
import type { Places } from "./places.ts";

const BASES = "refs/belay/bases/";
const NAMED_BASES = 80;
const SHA1_DIGITS = 40;
const LFS_FILTER = {
  clean: "git-lfs clean -- %f",
  smudge: "git-lfs smudge -- %f",
  process: "git-lfs filter-process",
  required: "true",
};

/** The commit that the task's last run here sent back. */
export function lastResultRef(taskId: string): string {
  return `${taskRefs(taskId)}result`;
}

/** Returns the repository once it has all that the order names. */
export function fetchOrder(places: Places, client: RunClient, taskId: string, order: Order): Promise<Repository> {
  const { key, shallow, excludes } = order.repository;
  const { baseCommit, objects, bases, target } = order;
  const path = places.repository(key);
  const repository = { path, gitDir: join(path, ".git"), whole: true };
  // In turn, so that of several runs that start together only the first gets the history.
  return places.locked(key, async () => {
    if (!existsSync(join(repository.gitDir, "objects", "pack"))) {
      const format = `--object-format=${baseCommit.length === SHA1_DIGITS ? "sha1" : "sha256"}`;
      await git({ path: places.root }, ["init", "--template=", "--initial-branch=belay/none", format, path]);
    }
    // Or the two machines would see different trees in the same files.
    await writeExcludes(repository, excludes);
    if ((await presentObjects(repository, objects)).length < objects.length) {
      const file = places.scratch(taskId, "sent.pack");
      await client.download(await commitsHeld(repository, taskId), file);
      if (shallow) await writeFile(join(repository.gitDir, "shallow"), shallow, { flag: "a" });
      await git(repository, ["index-pack", "--stdin"], { input: createReadStream(file) });
      await rm(file);
    }
    const held = [...new Set(bases)].map((commit) => `update ${BASES}${commit}\0${commit}`);
    await changeRefs(repository, [...held, ...(target ? [`update refs/heads/${target.name}\0${target.tip}`] : [])]);
    if (order.largeFiles) await fetchLargeFiles(repository, client, order.largeFiles);
    return repository;
  });
}

async function fetchLargeFiles(repository: Repository, client: RunClient, hashes: string[]): Promise<void> {
  await git(repository, ["lfs", "version"]).catch((cause: unknown) => {
    throw new BelayError(
      "lfs-missing",
      "The repository uses Git LFS, and the worker lacks it.",
      "install `git-lfs` there.",
      { cause },
    );
  });
  for (const [key, value] of Object.entries(LFS_FILTER)) await git(repository, ["config", `filter.lfs.${key}`, value]);
  const objects = objectsOf(repository);
  for (const hash of hashes.filter((each) => !existsSync(largeFile(objects, each))))
    await client.downloadLarge(hash, (content) => admitLargeFile(objects, hash, content));
}

async function commitsHeld(repository: Repository, taskId: string): Promise<string[]> {
  const list = (refs: string): Promise<string[]> =>
    gitLines(repository, [
      "for-each-ref",
      "--sort=-committerdate",
      `--count=${NAMED_BASES}`,
      "--format=%(objectname)",
      refs,
    ]);
  return (await Promise.all([list(BASES), list(lastResultRef(taskId))])).flat();
}
