// What a task's files are now, as far as a view shows them.

import { findConcerns } from "../evidence/concerns.ts";
import { findInContents } from "../evidence/contents.ts";
import { secretsInWork } from "../evidence/secret-places.ts";
import { lookAt, requirePresent } from "../evidence/tree.ts";
import type { Commit } from "../git/commits.ts";
import { compareTrees } from "../git/diff.ts";
import { asText } from "../git/entries.ts";
import type { GitPlace } from "../git/git.ts";
import { filesOfTarget } from "../git/history.ts";
import type { Work } from "../git/merge.ts";
import { treeOf } from "../git/repository.ts";
import { remembered } from "../git/stamp.ts";
import type { Worktree } from "../git/worktree.ts";
import { toProblem } from "../model/error.ts";
import type { Concern } from "../model/evidence.ts";
import type { Change, Task } from "../model/task.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { TaskRecord } from "../store/tasks.ts";

type Files = Pick<Task, "tree" | "baseCommit" | "changes" | "setupChanges" | "lines" | "concerns">;
export type Observed = Files & Pick<Task, "warnings">;

/**
 * - `thorough` also looks for concerns.
 * - `plain` does not, and `remembered` also skips Git if nothing has changed, which pays only for a task at rest.
 * - `as-made` gives the files of a task that was made this moment.
 */
export type Look = "thorough" | "plain" | "remembered" | "as-made";

const STATUSES: Record<string, Change["status"]> = { A: "added", D: "deleted" };
const NO_CHANGES = { changes: [], setupChanges: [], lines: { added: 0, removed: 0 } };

/** Reads what the task holds now, or held when it was archived. Undefined for one that has not started. */
export async function withWork<T>(
  task: TaskRecord,
  step: (place: GitPlace, work: Work) => Promise<T>,
): Promise<T | undefined> {
  const { id, worktree, repository, archived, evidence } = task;
  if (worktree) return lookAt(worktree, id, (place, { tree }, { base }) => step(place, { baseCommit: base, tree }));
  return archived && evidence.delivery ? step(repository, evidence.delivery) : undefined;
}

/** The result is redacted. What cannot be read becomes a warning. */
export async function observe(task: TaskRecord, look: Look, redactor: Redactor): Promise<Observed> {
  const unknown = { tree: null, baseCommit: task.baseCommit, ...NO_CHANGES };
  try {
    return redactor.data({ ...((await filesOf(task, look, redactor)) ?? unknown), warnings: task.warnings });
  } catch (error) {
    const { message, code, hint } = toProblem(error);
    const warning = code === "repository-missing" ? `${message} To go on: ${hint}` : message;
    return redactor.data({ ...unknown, warnings: [...task.warnings, warning] });
  }
}

async function filesOf(task: TaskRecord, look: Look, redactor: Redactor): Promise<Files | undefined> {
  const { id, worktree, baseCommit, startTree, seen, evidence } = task;
  const searcher = look === "thorough" || look === "as-made" ? redactor : undefined;
  if (!worktree && task.archived && !searcher && seen?.archived) return { ...NO_CHANGES, ...seen.archived };
  if (!worktree) return withWork(task, (place, work) => describe(task, place, work, [], searcher));
  if (look === "as-made" && startTree === baseCommit)
    return { tree: await treeOf(worktree, baseCommit), baseCommit, ...NO_CHANGES, concerns: [] };
  if (look !== "remembered") return readWorktree(task, worktree, searcher);
  requirePresent(worktree, id);
  // While it is as it was merged, it is measured from the base that it had then, wherever the target moves.
  const { delivery } = evidence;
  const isMerged = delivery?.state === "merged" && delivery.tree === seen?.tree && delivery.baseCommit === baseCommit;
  return remembered(worktree, {
    name: "listed",
    key: isMerged,
    watched: async () => (isMerged ? [] : filesOfTarget(worktree)),
    compute: async () => redactor.data(await readWorktree(task, worktree)),
  });
}

/** With a redactor, it also looks for concerns. */
function readWorktree(task: TaskRecord, worktree: Worktree, redactor?: Redactor): Promise<Files> {
  return lookAt(worktree, task.id, async (place, { tree, setupEdits, conflicts }, { base, own }) => {
    redactor?.learn(await secretsInWork(worktree));
    const files = await describe(task, place, { baseCommit: base, tree }, own, redactor);
    files.concerns?.push(
      ...conflicts.map((path): Concern => ({ kind: "conflict", path, message: "has a conflict that is not resolved" })),
    );
    const setupChanges = setupEdits.map(({ path, status }) => ({
      path: asText(path),
      status: STATUSES[status] ?? "modified",
    }));
    return { ...files, setupChanges };
  });
}

async function describe(
  { repository, settings }: TaskRecord,
  place: GitPlace,
  work: Work,
  commits: Commit[],
  redactor: Redactor | undefined,
): Promise<Files> {
  const { tree, baseCommit } = work;
  const [changes, concerns] = await Promise.all([
    compareTrees(place, baseCommit, tree),
    redactor &&
      Promise.all([
        findConcerns(place, repository, work, settings.checks),
        findInContents(place, work, commits, redactor),
      ]),
  ]);
  return { tree, baseCommit, ...NO_CHANGES, ...changes, ...(concerns && { concerns: concerns.flat() }) };
}
