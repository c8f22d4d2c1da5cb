// Setup, checks and hooks run in a checkout of their own, which has nothing of the worktree but its tree.

import { join } from "node:path";
import { createWorktree } from "../git/create.ts";
import { asText, entriesBetween, withEntries } from "../git/entries.ts";
import { filesOf } from "../git/ignored.ts";
import { advanceTree } from "../git/restore.ts";
import { snapshot } from "../git/snapshot.ts";
import { discardWorktree, type Worktree } from "../git/worktree.ts";
import { copyIncluded, includedSecrets } from "../layers/included.ts";
import type { Layer } from "../layers/shelf.ts";
import { applyEdits, spreadUnder, workOf } from "../layers/spreading.ts";
import { errorCode } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { contains } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import type { Observer, Site } from "./command.ts";
import { untilStopped } from "./tree.ts";

/** A tree, and the commit that Git is to compare it with. */
export interface Subject {
  head: string;
  tree: string;
}

export interface CleanCheckout {
  site: Site;
  /** The tree that it began with, and what has changed in it since. Setup's own changes are left out. */
  tree(): Promise<string>;
}

/** The tree's files, and fresh copies of what `.worktreeinclude` lists. */
export async function withBareCheckout<T>(
  run: Observer,
  { head, tree }: Subject,
  step: (checkout: Worktree) => Promise<T>,
): Promise<T> {
  const { checkout: path, scratch } = run.places;
  const gitDir = join(scratch, `checkout-${newId(8)}`);
  const checkout = { ...run.worktree, path, gitDir, index: `${gitDir}-index`, base: head, target: null };
  try {
    // A worker that was killed has left one.
    removeFolder(path);
    await createWorktree(checkout, tree);
    const included = await run.layers.included();
    run.redactor.learn(includedSecrets(checkout, included));
    await copyIncluded(checkout, included);
    return await step(untilStopped(checkout, run.signal));
  } finally {
    discardWorktree(checkout);
    removeFolder(workOf(path));
  }
}

/** The same, over a layer. Nothing that is written in it or in its home outlasts `step`. */
export function withCleanCheckout<T>(
  run: Observer,
  subject: Subject,
  layer: Layer | undefined,
  step: (clean: CleanCheckout) => Promise<T>,
): Promise<T> {
  const { layers, places } = run;
  const { overlays } = layers;
  const upper = join(places.scratch, `layer-${newId(8)}`);
  return withBareCheckout(run, subject, async (worktree) => {
    if (layer) await applyEdits(layer, worktree, subject.tree);
    const overlaid = layer ? await spreadUnder(layer, worktree.path, { upper, overlays }) : [];
    const caches = (await layers.caches()).filter(({ builds }) => overlays || builds);
    const start = await snapshot(worktree);
    const isOwn = (path: string): boolean => !layer?.roots.some((root) => contains(root.path, path));
    const tree = async (): Promise<string> => {
      const now = await snapshot(worktree);
      if (now === start) return subject.tree;
      const tracked = new Set(await filesOf(worktree, subject.tree));
      const edits = await entriesBetween(worktree, start, now);
      return withEntries(
        worktree,
        subject.tree,
        edits.filter(({ path }) => isOwn(asText(path)) || tracked.has(asText(path))),
      );
    };
    const stack = { upper, lower: layer?.folder, caches, overlays };
    const aliases = layer ? [layer.origin] : [];
    return step({ site: { worktree, stack, overlaid, aliases }, tree }).finally(() => removeFolder(upper));
  });
}

/** Gives the worktree what was changed in a clean checkout, unless someone has edited those files meanwhile. */
export async function bringBack(worktree: Worktree, from: string, to: string): Promise<void> {
  if (from === to) return;
  await advanceTree(worktree, from, to).catch((error: unknown) => {
    if (!["git-failed", "files-in-the-way"].includes(errorCode(error) ?? "")) throw error;
  });
}
