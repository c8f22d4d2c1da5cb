import { runChecks } from "../../evidence/checks.ts";
import { findInContents } from "../../evidence/contents.ts";
import { observeTree } from "../../evidence/tree.ts";
import type { Delivered } from "../../git/compose.ts";
import { changedPaths } from "../../git/diff.ts";
import { followRepository } from "../../git/directory.ts";
import { historyOf, publishedOf } from "../../git/history.ts";
import { keepOnBranch } from "../../git/holds.ts";
import { noteLandmarks } from "../../git/landmarks.ts";
import { handOver } from "../../git/objects.ts";
import { isUsersCommit } from "../../git/repository.ts";
import { linkedIn } from "../../git/submodules.ts";
import type { Worktree } from "../../git/worktree.ts";
import { nameSome } from "../../model/abridge.ts";
import type { Remedy } from "../../model/error.ts";
import { BelayError } from "../../model/error.ts";
import type { DeliveryJob } from "../../model/job.ts";
import { step } from "../../model/step.ts";
import { formatDuration } from "../../model/wording.ts";
import { homeOf } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { graveConcerns } from "./gate.ts";
import { runCommitHooks } from "./hooks.ts";

/** A tree that has been accepted and has passed the hooks. */
export interface Prepared extends Delivered {
  /** Stops the delivery for a reason, or records that it was forced past it. */
  object(fact: string, hint: string, remedy: Remedy): void;
}

export async function prepareCommit(run: Supervised, job: DeliveryJob): Promise<Prepared> {
  const { journal, taskId, worktree } = run;
  let { tree } = job;
  await followRepository(worktree);
  const history = await historyOf(worktree);
  const squash = job.squash ?? false;
  if ((await observeTree(run)) !== tree)
    throw new BelayError("stale-evidence", "The files changed just as the delivery began.", "look at them again.");
  const forced = [...(job.forced ?? [])];
  const { acceptance } = homeOf(run).evidence();
  const accepted = acceptance?.explicit ? acceptance.tree : undefined;
  const accept = (): void =>
    journal.add({ kind: "task.accepted", payload: { tree, forced: [...forced], explicit: tree === accepted } });
  const object = (fact: string, hint: string, remedy: Remedy): void => {
    if (!job.forced) throw new BelayError("evidence-refuses", `Nothing was delivered: ${fact}.`, hint, remedy);
    forced.push(fact);
    accept();
  };
  accept();
  const published = await publishedOf(worktree, history);
  const kept = squash ? [] : history.own.filter(({ id }) => !published.has(id));
  let messages = [job.message, ...kept.map(({ message }) => message)];
  // Also after a hook that failed, because one before it may have formatted the files.
  if (job.verify)
    messages = await runCommitHooks(run, { head: history.base, tree }, messages).finally(async () => {
      tree = await recheckIfChanged(run, tree);
    });
  const [message = job.message, ...others] = messages;
  const hooked = new Map(kept.map((commit, at) => [commit.id, others[at] ?? commit.message]));
  const prepared = { worktree, history, tree, message, messages: hooked, squash, object };
  // The gate has seen the commits too, but a person can add one that leaves the files as they were.
  const late = await findInContents(worktree, { baseCommit: tree, tree }, kept, run.redactor);
  for (const fact of job.forced ? [] : graveConcerns(late))
    object(fact, "deliver it as one commit.", { option: "squash" });
  if (tree === job.tree) return prepared;

  const task = await homeOf(run).view();
  const edited = nameSome(await changedPaths(worktree, job.tree, tree), 10);
  const facts = [
    ...task.checks.flatMap(({ name, status }) => (status === "passed" ? [] : `check ${name} failed`)),
    ...graveConcerns((task.concerns ?? []).filter(({ commit }) => !commit)),
    ...(task.review || accepted ? [`nobody has looked at ${edited}`] : []),
  ];
  for (const fact of facts.filter((each) => !forced.includes(each)))
    object(`after the commit hooks' edits, ${fact}`, "look at the changes.", { next: step("diff", taskId) });
  accept();
  return prepared;
}

/** Gives the user's repository the commit, and each of its submodules the one that the commit names. */
export async function handOverDelivery(
  { taskId, branch }: { taskId: string; branch: string | null },
  { worktree, history, tree }: Delivered,
  commit: string,
): Promise<void> {
  for (const { submodule, commit: link } of await linkedIn(worktree, tree)) {
    if (await isUsersCommit(submodule.repository, link)) continue;
    await handOver(submodule, [link]);
    await keepOnBranch(submodule, branch ?? `belay/${taskId}`, taskId, link);
  }
  await handOver(worktree, [commit]);
  noteLandmarks(worktree, { delivered: Object.fromEntries(history.own.map(({ id }) => [id, history.base])) });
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
export async function inTime<T>(run: Supervised, what: string, step: (worktree: Worktree) => Promise<T>): Promise<T> {
  const limitMs = run.settings.timeouts.delivery;
  const overdue = AbortSignal.timeout(limitMs);
  try {
    return await step({ ...run.worktree, signal: AbortSignal.any([run.signal, overdue]) });
  } catch (error) {
    run.signal.throwIfAborted();
    if (!overdue.aborted) throw error;
    const hint =
      "Belay cannot ask for a passphrase, so unlock the key in an agent. `timeouts.delivery` sets the limit.";
    throw new BelayError("delivery-timeout", `${what} took longer than ${formatDuration(limitMs)}.`, hint);
  }
}
