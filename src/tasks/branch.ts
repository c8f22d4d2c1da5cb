import { fillPattern, isBranchName } from "../config/branch.ts";
import { readHomeSettings } from "../config/home-settings.ts";
import { sharedSetting } from "../config/repository-settings.ts";
import { rewriteStates } from "../git/checkpoint.ts";
import { gitLines } from "../git/git.ts";
import { createBranch, isCheckedOut } from "../git/holds.ts";
import { clash } from "../git/refs.ts";
import { findCommit } from "../git/repository.ts";
import { readState, withBranchRenamed, writeState } from "../git/state.ts";
import type { Actor } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import { runInline } from "../runs/inline.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask, listTasks, updateTask } from "../store/tasks.ts";
import { claimJob } from "./enqueue.ts";
import { deliveriesOf, idleWorktree, recordChange, requireIdle, requireOpen } from "./history.ts";

const USUAL_PATTERN = "belay/{id}-{slug}";
const MAX_SLUG = 32;

type Named = Pick<TaskRecord, "id" | "title" | "repository" | "issue">;

export function branchFromSettings(store: Store, { id, title, issue, repository: { path } }: Named): string {
  return fillPattern(sharedSetting(readHomeSettings(store.home), path, "branch") ?? USUAL_PATTERN, {
    id,
    slug: slugOf(title),
    issue: issue?.number.toString(),
  });
}

/** A name that a person `wanted` must be free. One from the settings gets the task's id if it is not. */
export async function nameBranch(store: Store, task: Named, wanted?: string): Promise<string> {
  if (wanted === undefined) {
    const name = branchFromSettings(store, task);
    return !name.includes(task.id) && (await isTaken(store, task, name)) ? `${name}-${task.id}` : name;
  }
  const refuse = (message: string): BelayError =>
    new BelayError("branch-unavailable", message, "choose another name.", { option: "branch" });
  if (!isBranchName(wanted) || redactorFor().finds(wanted)) throw refuse("That cannot be the name of a branch.");
  if (await isTaken(store, task, wanted))
    throw refuse(`There is a branch ${wanted} already, or one whose name is in its way.`);
  return wanted;
}

export async function renameBranch(store: Store, task: TaskRecord, wanted: string, actor: Actor): Promise<void> {
  const { id, branch, repository } = task;
  if (wanted === branch) return;
  const pushed = deliveriesOf(store, id).find(({ remote, state }) => remote && state !== "pushing");
  if (pushed)
    throw new BelayError(
      "branch-unavailable",
      `${branch} is on ${pushed.remote} already.`,
      "keep its name, or fork the task.",
      { next: step("fork", id) },
    );
  // A rename that was cut off holds the name already, and is finished by asking again.
  const last = runsOf(store, id).findLast(({ job }) => job.purpose === "change" && job.branch);
  const isBegun = last?.job.purpose === "change" && last.job.branch === wanted && last.outcome?.state !== "completed";
  const name =
    isBegun && !(await findCommit(repository, `refs/heads/${branch}`)) ? wanted : await nameBranch(store, task, wanted);
  const rename = (): void => {
    updateTask(store, id, {
      branch: name,
      notes: task.worktree
        ? [...getTask(store, id).notes, `The user renamed the task's branch to ${name}.`]
        : task.notes,
    });
    recordChange(store, id, "the branch", actor);
  };
  if (!task.worktree || !branch)
    return store.commit(() => {
      requireIdle(store, id);
      requireOpen(store, id);
      rename();
    });
  const worktree = idleWorktree(store, task);
  const before = await readState(worktree);
  if (
    (before.refs[`refs/heads/${name}`] && before.refs[`refs/heads/${branch}`]) ||
    (await isCheckedOut(repository, branch))
  ) {
    const message = `The worktree has a branch ${name} already, or you have ${branch} checked out.`;
    throw new BelayError("branch-unavailable", message, "choose another name, or switch to another branch.", {
      option: "branch",
    });
  }
  await runInline(store, claimJob(store, id, { purpose: "change", branch: name }, actor), async () => {
    const held = await findCommit(repository, `refs/heads/${branch}`);
    if (held || !(await findCommit(repository, `refs/heads/${name}`)))
      await createBranch(repository, name, held ?? task.baseCommit, [`delete refs/heads/${branch}`]);
    await writeState(worktree, withBranchRenamed(before, branch, name), before);
    rewriteStates(worktree, (state) => withBranchRenamed(state, branch, name));
    store.commit(rename);
  });
}

/** Also by a remote's branch, which a push would join, and by a task that has yet to make its own. */
async function isTaken(store: Store, { id, repository }: Named, name: string): Promise<boolean> {
  const refs = await gitLines(repository, ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"]);
  const others = listTasks(store).filter(
    (task) => task.id !== id && !task.archived && task.repository.gitDir === repository.gitDir,
  );
  const names = [
    ...refs.map((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "")),
    ...others.flatMap(({ branch }) => branch ?? []),
  ];
  // Some file systems do not tell letter case apart.
  const wanted = name.toLowerCase();
  return names.map((other) => other.toLowerCase()).some((other) => other === wanted || clash(other, wanted));
}

function slugOf(title: string): string {
  const words =
    title
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return `${words.join("-")}-`.slice(0, MAX_SLUG + 1).replace(/-?[^-]*$/, "");
}
