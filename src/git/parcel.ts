// What passes between two machines of a task: one pack for its repository and all its submodules.

import { gitLines, revisions } from "./git.ts";
import { listObjects, presentObjects, writePack } from "./objects.ts";
import { objectsIn } from "./state.ts";
import { linkedIn, submodulesOf } from "./submodules.ts";
import type { GitState, Worktree } from "./worktree.ts";

/** Objects of one repository, with all that they lead to. */
export interface Part {
  place: Worktree;
  tips: string[];
}

export async function partsOf(worktree: Worktree, trees: string[], state: GitState): Promise<Part[]> {
  const links = (await Promise.all(trees.map((tree) => linkedIn(worktree, tree)))).flat();
  const walk = (place: Worktree, own: GitState | undefined): Part[] => {
    const linked = links.flatMap(({ submodule, commit }) => (submodule.gitDir === place.gitDir ? commit : []));
    const tips = [...(place === worktree ? trees : linked), ...(own ? objectsIn(own) : [])];
    return [{ place, tips }, ...submodulesOf(place).flatMap((inner) => walk(inner, own?.submodules[inner.name]))];
  };
  return walk(worktree, state);
}

/** Without what the `known` commits and trees hold. */
export async function packParts(parts: Part[], known: string[], file: string): Promise<void> {
  const objects = new Set<string>();
  for (const { place, tips } of parts)
    for (const object of await listObjects(place, tips, await presentObjects(place, known))) objects.add(object);
  await writePack((parts[0] as Part).place, [...objects], file);
}

/** The commits and trees among the tips. */
export async function withoutBlobs({ place, tips }: Part): Promise<string[]> {
  const lines = await gitLines(place, ["cat-file", "--batch-check=%(objectname) %(objecttype)"], {
    input: revisions(tips),
  });
  return lines.flatMap((line) => /^(\w+) (commit|tree)$/.exec(line)?.[1] ?? []);
}
