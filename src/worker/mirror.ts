// A worker's own repository for each of the board's, filled from bundles.

import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Order } from "../fleet/protocol.ts";
import { presentObjects, unbundle } from "../git/bundle.ts";
import { writeExcludes } from "../git/excludes.ts";
import { git } from "../git/git.ts";
import { pinTree, taskRefs } from "../git/pins.ts";
import type { Repository } from "../git/repository.ts";
import type { RunClient } from "./board-client.ts";
import type { Places } from "./places.ts";

const BASES = "refs/belay/bases/";
const NAMED_BASES = 20;
const SHA1_DIGITS = 40;

/** The commit that the task's last run here sent back. */
export function lastResultRef(taskId: string): string {
  return `${taskRefs(taskId)}result`;
}

/** Returns the repository once it has the order's base and tree. */
export function fetchOrder(places: Places, client: RunClient, taskId: string, order: Order): Promise<Repository> {
  const {
    repository: { key, shallow, excludes },
    baseCommit,
    tree,
  } = order;
  const path = places.repository(key);
  const repository = { path, gitDir: join(path, ".git") };
  // In turn, so that of several runs that start together only the first gets the history.
  return places.locked(key, async () => {
    if (!existsSync(join(repository.gitDir, "objects", "pack"))) {
      const format = `--object-format=${baseCommit.length === SHA1_DIGITS ? "sha1" : "sha256"}`;
      await git({ path: places.root }, ["init", "--template=", format, path]);
    }
    // Or the two machines would see different trees in the same files.
    await writeExcludes(repository, excludes);
    if ((await presentObjects(repository, [baseCommit, tree])).length < 2) {
      const file = places.scratch(taskId, "sent.bundle");
      await client.download(await commitsHeld(repository, taskId), file);
      if (shallow) await writeFile(join(repository.gitDir, "shallow"), shallow, { flag: "a" });
      await unbundle(repository, file);
      await rm(file);
    }
    await git(repository, ["update-ref", BASES + baseCommit, baseCommit]);
    await pinTree(repository, taskId, tree);
    return repository;
  });
}

async function commitsHeld(repository: Repository, taskId: string): Promise<string[]> {
  const list = async (refs: string): Promise<string[]> => {
    const args = ["for-each-ref", "--sort=-committerdate", `--count=${NAMED_BASES}`, "--format=%(objectname)", refs];
    return (await git(repository, args)).split("\n").filter(Boolean);
  };
  return (await Promise.all([list(BASES), list(lastResultRef(taskId))])).flat();
}
