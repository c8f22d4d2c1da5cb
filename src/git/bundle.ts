import { newId } from "../model/id.ts";
import { commitTree, type GitPlace, git, gitLine } from "./git.ts";
import { taskRefs } from "./pins.ts";

/** Writes a bundle of `commit`, without what the commits in `known` hold. */
export function createBundle(
  place: GitPlace,
  taskId: string,
  file: string,
  commit: string,
  known: string[],
): Promise<void> {
  return withRef(place, taskId, commit, async (ref) => {
    await git(place, ["bundle", "create", "--quiet", file, ref, ...known.map((other) => `^${other}`)]);
  });
}

/** Takes in a bundle's objects, and changes no ref. */
export async function unbundle(place: GitPlace, file: string): Promise<void> {
  await git(place, ["bundle", "unbundle", file]);
}

/** A bundle can be made of a commit, or build on one, only while a ref leads to it. */
export async function withRef<T>(
  place: GitPlace,
  taskId: string,
  commit: string,
  step: (ref: string) => Promise<T>,
): Promise<T> {
  const ref = `${taskRefs(taskId)}bundle-${newId(8)}`;
  await git(place, ["update-ref", ref, commit]);
  try {
    return await step(ref);
  } finally {
    await git(place, ["update-ref", "-d", ref]);
  }
}

/** Both sides make this same commit, so that a run's result can build on what it was sent. */
export function sentCommit(place: GitPlace, tree: string, baseCommit: string): Promise<string> {
  return commitTree(place, tree, baseCommit, "Sent");
}

/** Those of the objects that the repository has. */
export async function presentObjects(place: GitPlace, objects: string[]): Promise<string[]> {
  const input = objects.map((object) => `${object}\n`).join("");
  const found = (await gitLine(place, ["cat-file", "--batch-check=%(objectname)"], { input })).split("\n");
  return objects.filter((object) => found.includes(object));
}
