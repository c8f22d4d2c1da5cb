// Merges that wait in the queue are checked together, on the one tree that they would leave.

import { isDeepStrictEqual } from "node:util";
import { ignore } from "../../diagnostics/log.ts";
import { requireRoom } from "../../git/commit.ts";
import type { Commit } from "../../git/commits.ts";
import type { Delivered } from "../../git/compose.ts";
import { changedPaths } from "../../git/diff.ts";
import { historyOf } from "../../git/history.ts";
import { applyWork } from "../../git/merge.ts";
import { cloneStore, inStore } from "../../git/objects.ts";
import { BelayError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import { step } from "../../model/step.ts";
import type { CheckCommand } from "../../model/task.ts";
import { count } from "../../model/wording.ts";
import type { Waiting } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { unmergedWork } from "../base.ts";
import { tryChecks } from "../trial.ts";

export interface Member extends Waiting {
  delivered: Delivered;
  /** The branch's tree with this member and all before it. */
  merged: string;
  /** Its commits that the branch lacks. */
  own: Commit[];
}

/** The task's work on `onto`, which is the branch's `tip` or a tree that others have made of that. */
export async function planMerge(
  { taskId: id, deliveries }: { taskId: string; deliveries: Delivery[] },
  { worktree, tree, history }: Pick<Delivered, "worktree" | "tree" | "history">,
  { branch, tip, onto = tip }: { branch: string; tip: string; onto?: string | undefined },
): Promise<Pick<Member, "merged" | "own">> {
  const { work, commits } = await unmergedWork(deliveries, { place: worktree, tree, history }, tip);
  const merged = await applyWork(inStore(worktree), work, onto);
  if (merged.conflicts.length > 0) {
    const message = `Task ${id} conflicts with ${branch} in ${merged.conflicts.join(", ")}.`;
    throw new BelayError("merge-conflict", message, "an update has the agent resolve that.", {
      next: step("update", id),
    });
  }
  const paths = await changedPaths(worktree, onto, merged.tree);
  if (paths.length === 0)
    throw new BelayError("no-changes", `${branch} has all of task ${id} already.`, "remove the task.", {
      next: step("rm", id),
    });
  await requireRoom(worktree.repository, branch, paths);
  return { merged: merged.tree, own: commits };
}

/** The head of the queue, and those behind it that can go with it. One that does not fit finds out why when it is at the head. */
export async function formGroup(run: Supervised, waiting: Waiting[], tip: string): Promise<Member[]> {
  const [head, ...behind] = waiting as [Waiting, ...Waiting[]];
  const group = [await join(run, head, [], tip)];
  for (const next of behind.filter(({ job }) => job.into === head.job.into)) {
    if (!goTogether(head, next)) break;
    cloneStore(next.worktree.objects, run.worktree.objects);
    const member = await join(run, next, group, tip).catch(
      ignore("it meets the same failure at the head of the queue"),
    );
    if (member) group.push(member);
  }
  return group;
}

/** The checks run in the head's sandbox, with its setup and variables, so those must be each member's own too. */
function goTogether(...both: [Waiting, Waiting]): boolean {
  const [one, other] = both.map(({ job: { settings } }) => {
    const { sandbox, setup, env, allowHosts } = settings ?? {};
    return { setup, env, allowHosts, sandbox: sandbox && { ...sandbox, attestation: null, statePaths: null } };
  });
  return both.every(({ job }) => job.forced === null) && isDeepStrictEqual(one, other);
}

async function join(run: Supervised, waiting: Waiting, group: Member[], tip: string): Promise<Member> {
  const { taskId, job, place, parents } = waiting;
  const missing = parents.find((parent) => !group.some((member) => member.taskId === parent));
  if (missing && !job.forced)
    throw new BelayError(
      "evidence-refuses",
      `Task ${taskId} builds on task ${missing}, which has not landed.`,
      "merge that first.",
      {
        next: step("show", missing),
      },
    );
  const worktree = { ...waiting.worktree, objects: run.worktree.objects };
  const history = await historyOf(worktree);
  if (history.heads.join() !== place.heads.join())
    throw new BelayError(
      "tree-changed",
      "Someone has committed in the worktree since the merge was asked for.",
      "look at it again.",
    );
  const delivered = { ...place, worktree, history, messages: new Map(place.messages), squash: job.squash ?? false };
  return {
    ...waiting,
    delivered,
    ...(await planMerge(waiting, delivered, { branch: job.into, tip, onto: group.at(-1)?.merged })),
  };
}

/** Each command once. */
export function checksOf(members: Member[]): CheckCommand[] {
  const all = members.flatMap(({ job }) => job.settings?.checks ?? []);
  return all.filter((check, at) => all.findIndex(({ command }) => command === check.command) === at);
}

/** How many members pass together, counted from the first, and what fails with the next one. It halves the group to find that out. */
export async function passingPart(
  run: Supervised,
  group: Member[],
  tip: string,
): Promise<{ passed: number; failed: string[] }> {
  let passed = 0;
  let failing = group.length + 1;
  let failed: string[] = [];
  for (let size = group.length; failing - passed > 1; size = Math.floor((passed + failing) / 2)) {
    const failures = await tryTogether(run, group.slice(0, size), tip);
    if (failures.length === 0) passed = size;
    else {
      failing = size;
      failed = failures;
    }
  }
  return { passed, failed };
}

async function tryTogether(run: Supervised, members: Member[], tip: string): Promise<string[]> {
  const { merged: tree, place, job } = members.at(-1) as Member;
  const checks = checksOf(members);
  if (checks.length === 0 || (members.length === 1 && tree === place.tree)) return [];
  const others = members.length > 1 ? ` and ${count(members.length - 1, "other task")}` : "";
  const subject = `the merge with ${job.into}${others}`;
  const failed = await tryChecks(run, { subject, work: { baseCommit: tip, tree }, checks, exact: true });
  return failed?.map((check) => `check ${check}`) ?? ["setup"];
}
