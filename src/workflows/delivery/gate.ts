import { relative } from "node:path";
import { currentTree } from "../../evidence/tree.ts";
import { flattenedSubmodules } from "../../git/foreign.ts";
import { git } from "../../git/git.ts";
import type { Work } from "../../git/merge.ts";
import { isAncestor } from "../../git/repository.ts";
import { committedPart, linkedIn } from "../../git/submodules.ts";
import type { Worktree } from "../../git/worktree.ts";
import type { Actor, Caller } from "../../model/actor.ts";
import { doubtsAbout, isAccepted } from "../../model/doubts.ts";
import { BelayError } from "../../model/error.ts";
import { type Concern, describeConcern, isCleared } from "../../model/evidence.ts";
import type { DeliveryOptions } from "../../model/options.ts";
import type { Step } from "../../model/step.ts";
import { step } from "../../model/step.ts";
import { type CheckCommand, isEditing, isRewoundToCompleted, type Task } from "../../model/task.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { checksThatCount } from "../../tasks/agent-limits.ts";
import { altersSetup, deliveriesOf } from "../../tasks/history.ts";
import { unmergedParents } from "../../tasks/parents.ts";
import { projectSettings } from "../../tasks/project-settings.ts";
import { viewTask } from "../../tasks/view.ts";
import { requireSettled } from "../base.ts";

type Action = "accept" | "merge" | "pr";

interface Objection {
  fact: string;
  remedy: Step;
}

/** Returns the tree that the evidence covers, and what stands against it. Without `force`, that must be nothing. */
export async function passGate(
  store: Store,
  record: TaskRecord,
  worktree: Worktree,
  {
    force = false,
    tree: shown,
    squash = false,
    action,
    ahead = [],
    actor,
  }: Pick<DeliveryOptions, "force" | "tree" | "squash"> & Caller & { action: Action; ahead?: string[] },
): Promise<{ tree: string; forced: string[] }> {
  const task = await viewTask(store, record, "detailed");
  const { id, tree, changes, acceptance } = task;
  if (!tree) throw new BelayError("worktree-unreadable", task.warnings.at(-1) ?? "", `look at ${worktree.path}.`);
  if (shown !== undefined && shown !== tree)
    throw new BelayError("tree-changed", "The files have changed since you looked at them.", "look at them again.");
  const concerns = (task.concerns ?? []).filter(({ commit }) => !commit || (action !== "accept" && !squash));
  requireSettled(
    id,
    worktree,
    concerns.flatMap(({ kind, path }) => (kind === "conflict" ? path : [])),
  );
  if (changes.length === 0)
    throw new BelayError("no-changes", `Task ${id} has no changes.`, "look at the task.", { next: step("show", id) });
  // The view stored nothing, and the delivery needs these very files.
  if ((await currentTree(worktree, id)) !== tree)
    throw new BelayError("tree-changed", "The files are changing.", "try again once they are as you want them.");
  const { unpushed, behind } = await checkSubmodules(worktree, { baseCommit: task.baseCommit, tree });
  const objections = objectionsTo({ ...task, concerns }, projectSettings(record).taken.checks, action);
  if (action !== "accept") objections.push(...objectionsToStack(store, record, action, ahead));
  if (actor.kind === "agent")
    objections.push(...objectionsToAgent(store, record, { ...task, concerns }, action, actor));
  for (const path of behind)
    objections.push({
      fact: `the submodule ${path} would lose commits that the target gave it, so revert it or merge those`,
      remedy: step("diff", id),
    });
  for (const path of action === "pr" ? unpushed : [])
    objections.push({ fact: `no remote has the commit of the submodule ${path}`, remedy: step("diff", id) });
  // Whoever has a pull request followed has agreed to what comes after their acceptance.
  if (action !== "accept" && acceptance?.explicit && acceptance.stale && !record.course?.follow)
    objections.push({ fact: "the files have changed since they were accepted", remedy: step("accept", id) });
  const forced = objections.map(({ fact }) => fact);
  if (objections[0] && !force) {
    const message = `The evidence does not cover task ${id}: ${forced.join("; ")}.`;
    const remedy = { next: objections[0].remedy, option: "force" };
    throw new BelayError(
      "evidence-refuses",
      message,
      "put that right, or else force the delivery, which is recorded.",
      remedy,
    );
  }
  return { tree, forced };
}

function objectionsTo(task: Task, wanted: CheckCommand[], action: Action): Objection[] {
  const { id, run, unsent, checks, review, concerns = [] } = task;
  const found: Objection[] = [];
  const turn = task.runs?.findLast(isEditing);
  const object = (fact: string, remedy: Step): unknown => found.push({ fact, remedy });
  if (run && run.state !== "completed" && !isRewoundToCompleted(task))
    object(`its last run is ${run.state}`, step("retry", id));
  else if (turn && turn.state !== "completed" && !isRewoundToCompleted(task))
    object(`its last turn before the plan is ${turn.state}`, step("send", id));
  else if (unsent.length > 0) object("a follow-up was never sent", step("send", id, { unsent: true }));
  if (lacksLastTurn(task)) object("the files of its last turn did not arrive from the worker", step("show", id));
  const missing = wanted.filter(({ name }) => !checks.some((check) => check.name === name));
  if (missing.length > 0 && checks.length === 0) object("the checks have not run", step("check", id));
  else for (const { name } of missing) object(`check ${name} has not run`, step("check", id));
  for (const { name, status, stale, failedOnBase } of checks) {
    if (stale) object(`check ${name} is stale`, step("check", id));
    else if (status !== "passed")
      object(
        `check ${name} failed${failedOnBase ? ", as it does on the base" : ""}`,
        step("send", id, { failedChecks: true }),
      );
  }
  if (review?.stale) object("the review is stale", step("review", id));
  else if (review && !isCleared(review))
    object(
      `the review's verdict is ${review.verdict}`,
      review.findings.length > 0 ? step("send", id, { findings: "all" }) : step("review", id),
    );
  for (const concern of concerns)
    for (const fact of graveConcerns([concern]))
      object(fact, concern.commit ? step(action, id, { squash: true }) : step("diff", id));
  return found;
}

/** An agent's delivery has nobody there, so it stops where one of Belay's own would. */
function objectionsToAgent(store: Store, record: TaskRecord, task: Task, action: Action, actor: Actor): Objection[] {
  const checks = checksThatCount(record, projectSettings(record).taken.checks, actor);
  const isUnchecked = action === "merge" && checks.length === 0 && !isAccepted(task);
  const doubts = doubtsAbout(task, action === "merge" && altersSetup(store, task.id));
  const facts = [...(isUnchecked ? ["the repository has no check of its own"] : []), ...doubts];
  return facts.map((fact) => ({ fact, remedy: step("accept", task.id) }));
}

/** `ahead` are the tasks that are merged before it. */
function objectionsToStack(store: Store, task: TaskRecord, action: Action, ahead: string[]): Objection[] {
  if (action === "merge")
    return unmergedParents(store, task).flatMap(({ task: { id } }) =>
      ahead.includes(id) ? [] : { fact: `it builds on task ${id}, which is not merged`, remedy: step("merge", id) },
    );
  const { stack, baseCommit } = task;
  // A commit that Belay made to stack it on is not fit to be published.
  return (stack?.base === baseCommit ? stack.parents : []).flatMap(({ id, commit }) =>
    deliveriesOf(store, id).some((delivery) => delivery.commit === commit)
      ? []
      : {
          fact: `it builds on work of task ${id} that was never pushed, so merge that and update this`,
          remedy: step("show", id),
        },
  );
}

/** A rewind since then is the person's own choice of files. */
function lacksLastTurn({ remote, runs = [] }: Task): boolean {
  const last = runs.findLast((run) => isEditing(run) || run.purpose === "rewind");
  return remote && last?.state === "completed" && (last.tree === null || last.error?.code === "not-applied");
}

/** The other concerns are often what was asked for. These two never are, and a push cannot be taken back. */
export function graveConcerns(concerns: Concern[]): string[] {
  return concerns.filter(({ kind }) => kind === "credential" || kind === "conflict-markers").map(describeConcern);
}

/** Refuses a link to a commit that is on no branch. `unpushed` are the submodules whose new commit no remote has. */
async function checkSubmodules(
  worktree: Worktree,
  { baseCommit, tree }: Work,
): Promise<{ unpushed: string[]; behind: string[] }> {
  const [flattened] = await flattenedSubmodules(worktree, { baseCommit, tree });
  if (flattened) {
    const message = `The submodule ${flattened} was added or edited in the task, and would be delivered as plain files.`;
    throw new BelayError(
      "submodule-uncommitted",
      message,
      "check it out in your own checkout, and do this work in a new task.",
    );
  }
  const before = await linkedIn(worktree, baseCommit);
  const unpushed: string[] = [];
  const behind: string[] = [];
  for (const { submodule, commit } of await linkedIn(worktree, tree)) {
    const given = before.find((link) => link.submodule.path === submodule.path)?.commit;
    if (given === commit) continue;
    const path = relative(worktree.path, submodule.path);
    // `git merge` and `git rebase` leave a submodule where it was, which then looks like the task's own change.
    if (given && given !== submodule.base && !(await isAncestor(submodule, given, commit))) behind.push(path);
    if ((await committedPart(submodule, commit)) !== commit) {
      const message = `The submodule ${submodule.path} has uncommitted changes.`;
      throw new BelayError("submodule-uncommitted", message, "commit and push them there, then run the checks.");
    }
    const local = await git(submodule, ["rev-list", "--max-count=1", commit, "--not", "--remotes"]);
    if (local) unpushed.push(path);
  }
  return { unpushed, behind };
}
