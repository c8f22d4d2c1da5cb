import { runChecks } from "../../evidence/checks.ts";
import { observeTree } from "../../evidence/tree.ts";
import { changedPaths } from "../../git/diff.ts";
import type { GitPlace } from "../../git/git.ts";
import { BelayError } from "../../model/error.ts";
import type { DeliveryJob } from "../../model/job.ts";
import { formatDuration } from "../../model/wording.ts";
import type { Supervised } from "../../runs/supervise.ts";
import type { Store } from "../../store/store.ts";
import { getTask } from "../../store/tasks.ts";
import { viewTask } from "../../tasks/view.ts";
import { graveConcerns } from "./gate.ts";
import { runCommitHooks } from "./hooks.ts";

/** A tree that has been accepted and has passed the hooks. */
export interface Prepared {
  tree: string;
  message: string;
  /** Stops the delivery for a reason, or records that it was forced past it. */
  object(fact: string, hint: string): void;
}

export async function prepareCommit(store: Store, run: Supervised, job: DeliveryJob): Promise<Prepared> {
  const { journal, taskId } = run;
  let { tree, message } = job;
  if ((await observeTree(run)) !== tree)
    throw new BelayError("stale-evidence", "The files changed just as the delivery began.", "look at them again.");
  const forced = [...(job.forced ?? [])];
  const { acceptance } = getTask(store, taskId).evidence;
  const accepted = acceptance?.explicit ? acceptance.tree : undefined;
  const accept = (): void =>
    journal.add({ kind: "task.accepted", payload: { tree, forced: [...forced], explicit: tree === accepted } });
  const object = (fact: string, hint: string): void => {
    if (!job.forced) throw new BelayError("evidence-refuses", `Nothing was delivered: ${fact}.`, hint);
    forced.push(fact);
    accept();
  };
  accept();
  if (!job.verify) return { tree, message, object };

  // Also after a hook that failed, because one before it may have formatted the files.
  message = await runCommitHooks(run, tree, message).finally(async () => {
    tree = await recheckIfChanged(run, tree);
  });
  if (tree === job.tree) return { tree, message, object };
  const task = await viewTask(store, getTask(store, taskId), "whole");
  const strays = task.review || accepted ? await pathsBeyond(run, job.tree, tree) : [];
  const facts = [
    ...task.checks.flatMap(({ name, status }) => (status === "passed" ? [] : `check ${name} failed`)),
    ...graveConcerns(task.concerns ?? []),
    ...(strays.length > 0 ? [`nobody has looked at ${strays.join(", ")}`] : []),
  ];
  for (const fact of facts.filter((each) => !forced.includes(each)))
    object(`after the commit hooks' edits, ${fact}`, `look at \`belay diff ${taskId}\`.`);
  accept();
  return { tree, message, object };
}

/** A review or an acceptance stands for its files when a hook reformats them, and for no file that a hook adds. */
async function pathsBeyond(
  { worktree: { repository, base } }: Supervised,
  seen: string,
  hooked: string,
): Promise<string[]> {
  const known = new Set(await changedPaths(repository, base, seen));
  return (await changedPaths(repository, seen, hooked)).filter((path) => !known.has(path));
}

async function recheckIfChanged(run: Supervised, before: string): Promise<string> {
  run.signal.throwIfAborted();
  const hooked = await observeTree(run);
  if (hooked === before) return before;
  run.journal.add({ kind: "hooks.changed-tree", payload: { tree: hooked } });
  const tree = run.settings.checks.length > 0 ? await runChecks(run, hooked) : hooked;
  await run.journal.flush();
  run.signal.throwIfAborted();
  return tree;
}

/** For a step that may wait on a remote, or on a key that wants a passphrase. */
export async function inTime<T>(run: Supervised, what: string, step: (place: GitPlace) => Promise<T>): Promise<T> {
  const limitMs = run.settings.timeouts.delivery;
  const overdue = AbortSignal.timeout(limitMs);
  try {
    return await step({ ...run.worktree.repository, signal: AbortSignal.any([run.signal, overdue]) });
  } catch (error) {
    run.signal.throwIfAborted();
    if (!overdue.aborted) throw error;
    const hint =
      "Belay cannot ask for a passphrase, so unlock the key in an agent. `timeouts.delivery` sets the limit.";
    throw new BelayError("delivery-timeout", `${what} took longer than ${formatDuration(limitMs)}.`, hint);
  }
}
