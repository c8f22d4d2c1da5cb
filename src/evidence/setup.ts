// Setup makes a layer, which stands for as long as what setup read does.

import { join } from "node:path";
import { entriesBetween } from "../git/entries.ts";
import { findBase } from "../git/history.ts";
import { filesOf } from "../git/ignored.ts";
import { isAncestor, isUsersCommit, treeOf, upstreamOf } from "../git/repository.ts";
import { undoSetupEdits } from "../git/restore.ts";
import { noteSetupEdits } from "../git/setup-edits.ts";
import { readWorktree } from "../git/snapshot.ts";
import { capture, copyDependencies, findRoots, isBuildCache, seedFrom } from "../layers/filling.ts";
import { type Inputs, NO_INPUTS, watchInputs } from "../layers/inputs.ts";
import { type Layer, removeLayer, saveLayer } from "../layers/shelf.ts";
import { applyEdits, keepEdits } from "../layers/spreading.ts";
import { BelayError, errorCode } from "../model/error.ts";
import type { CommandResult } from "../model/evidence.ts";
import { hasRegistryCredentials } from "../sandbox/user-settings.ts";
import { type Subject, withBareCheckout } from "./checkout.ts";
import { type Observer, runCommand, type Site } from "./command.ts";
import { removeTraces } from "./traces.ts";
import { observeTree } from "./tree.ts";

/** Gives the worktree what setup makes, and records what that changed so that none of it is taken for the agent's work. */
export async function setUpWorktree(run: Observer): Promise<void> {
  const { journal, worktree, layers, agentLayer } = run;
  await undoSetupEdits(worktree);
  const [tree] = await Promise.all([
    run.untouched ? treeOf(worktree, worktree.base) : observeTree(run),
    layers.recipe(),
  ]);
  if (run.settings.sandbox) {
    const layer = await layerFor(run, { head: await findBase(worktree), tree });
    if (layer && layer.before !== layer.after) await notingEdits(run, (before) => applyEdits(layer, worktree, before));
    if (layer) await agentLayer.take(layer, layers.overlays);
  } else await notingEdits(run, (before) => setUpInPlace(run, before));
  journal.add({ kind: "setup.applied", payload: { tree } });
  await journal.flush();
}

async function notingEdits(run: Observer, step: (before: string) => Promise<void>): Promise<void> {
  const before = await observeTree(run);
  await step(before);
  noteSetupEdits(run.worktree, await entriesBetween(run.worktree, before, await observeTree(run)));
}

/** For a repository without setup. */
export async function giveDependencies(run: Observer): Promise<void> {
  const { worktree, layers, agentLayer } = run;
  const layer = await layerFor(run, { head: worktree.base, tree: worktree.base });
  if (layer) await agentLayer.take(layer, layers.overlays);
}

/** What checks on a tree get besides it. Undefined if there is nothing. */
export async function layerFor(run: Observer, { head, tree }: Subject): Promise<Layer | undefined> {
  const { layers, settings, signal } = run;
  const { setup, warm, sandbox } = settings;
  if (!setup && !(warm && sandbox) && (await layers.recipe()).dependencies.length === 0) return undefined;
  const found = await layers.find(setup ? tree : await treeOf(run.worktree, head));
  if (found) return found;
  const base = await treeOf(run.worktree, head);
  const isUsers = await isUsersOwn(run, head);
  // Without a sandbox, setup may have done anything to the machine, so its result speaks for one task.
  if (!isUsers || (setup && !sandbox))
    return build(
      run,
      { head, tree: setup ? tree : base },
      { shared: false, registries: isUsers && [base, run.usersTree].includes(tree) },
    );

  const provide = async (): Promise<Layer> =>
    (await layers.find(base, { sharedOnly: true })) ??
    build(run, { head, tree: base }, { shared: true, registries: true });
  if (!setup || tree === base) return layers.inTurn(provide, signal);
  // The base comes first, because only its setup has the credentials to download with. The task may be what mends it.
  const shared = await layers.inTurn(provide, signal).catch((error: unknown) => {
    if (errorCode(error) !== "setup-failed") throw error;
  });
  if (shared && (await layers.fits(shared, tree))) return shared;
  if (sandbox && hasRegistryCredentials()) run.journal.add({ kind: "setup.altered", payload: { tree } });
  return build(run, { head, tree }, { shared: false, registries: tree === run.usersTree });
}

/** The pushed branch of a task that this one is stacked on looks like any of the user's. */
async function isUsersOwn({ worktree: { repository, target }, isStacked }: Observer, commit: string): Promise<boolean> {
  if (!isStacked) return isUsersCommit(repository, commit);
  const refs = target ? [`refs/heads/${target}`, await upstreamOf(repository, target)] : [];
  return (await Promise.all(refs.map((ref) => isAncestor(repository, commit, ref)))).includes(true);
}

function build(run: Observer, subject: Subject, kind: { shared: boolean; registries: boolean }): Promise<Layer> {
  const { layers, settings, signal } = run;
  return inNewLayer(run, kind.shared, (folder) =>
    withBareCheckout(run, subject, async (worktree) => {
      const seed = settings.sandbox ? layers.seed() : undefined;
      await copyDependencies(worktree, layers, signal);
      if (seed) await seedFrom(seed, folder, worktree, signal);
      const stack = { upper: folder, caches: await layers.caches(), overlays: layers.overlays, seeded: Boolean(seed) };
      const site = { worktree, stack, registries: kind.registries };
      const inputs = settings.setup ? await runSetup(run, site, subject.tree, settings.setup) : NO_INPUTS;
      const after = settings.setup ? (await readWorktree(worktree)).filled : subject.tree;
      const roots = await findRoots(worktree);
      if (kind.shared) roots.push(...(await warmUp(run, site)).filter((path) => !roots.includes(path)));
      const captured = await capture(worktree, roots, { folder, kept: false });
      if (kind.registries) await removeTraces(folder);
      return { before: subject.tree, after, inputs, ...captured };
    }),
  );
}

/** Unconfined, setup runs where the agent will, because it may tell other programs of that place. */
async function setUpInPlace(run: Observer, before: string): Promise<void> {
  const { worktree, layers, settings, signal, untouched } = run;
  await copyDependencies(worktree, layers, signal);
  const inputs = await runSetup(
    run,
    { worktree, registries: untouched || before === run.usersTree },
    before,
    settings.setup ?? "",
  );
  // Otherwise the ignored files are an agent's too, and checks get a setup of their own.
  if (!untouched || settings.checks.length === 0) return;
  const layer = await inNewLayer(run, false, async (folder) => ({
    before,
    inputs,
    after: (await readWorktree(worktree)).filled,
    ...(await capture(worktree, await findRoots(worktree), { folder, kept: true })),
  }));
  run.agentLayer.holds(layer);
}

async function inNewLayer(
  { layers, agentLayer, worktree }: Observer,
  shared: boolean,
  fill: (folder: string) => Promise<Omit<Layer, "folder" | "key" | "madeAt">>,
): Promise<Layer> {
  const folder = layers.begin(shared);
  try {
    const layer = { ...(await fill(folder)), folder, key: (await layers.recipe()).key, madeAt: Date.now() };
    await keepEdits(layer, worktree);
    saveLayer(layer);
    layers.tidy([folder, agentLayer.lower?.folder ?? ""]);
    return layer;
  } catch (error) {
    removeLayer(folder);
    throw error;
  }
}

async function runSetup(run: Observer, site: Site, tree: string, command: string): Promise<Inputs> {
  const observe = watchInputs(site.worktree.path, await filesOf(run.worktree, tree), command);
  const { failure } = await runStep(run, site, command);
  if (!failure) return observe();
  const hint = "fix the cause, or the command in .belay/config.yaml, and try again.";
  throw new BelayError("setup-failed", `Setup (${command}) ${failure}, so nothing after it was started.`, hint);
}

/** Returns the build caches that it leaves. It only saves time, so it may fail, and what it reads is no input. */
async function warmUp(run: Observer, site: Site): Promise<string[]> {
  const { warm, sandbox } = run.settings;
  if (!warm || !sandbox) return [];
  const { worktree } = site;
  await runStep(run, site, warm);
  return (await findRoots(worktree)).filter((path) => isBuildCache(join(worktree.path, path)));
}

async function runStep(run: Observer, site: Site, command: string): Promise<CommandResult> {
  const { journal, signal } = run;
  journal.add({ kind: "setup.started", payload: { command } });
  const result = await runCommand(run, { role: "setup", command, site }, (text) =>
    journal.add({ kind: "setup.output", payload: { text } }),
  );
  journal.add({ kind: "setup.finished", payload: result });
  await journal.flush();
  signal.throwIfAborted();
  return result;
}
