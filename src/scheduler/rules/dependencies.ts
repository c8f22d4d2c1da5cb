import { isOpen } from "../../model/pull-request.ts";
import { notifyOfHalt } from "../../runs/notify.ts";
import { holdBack } from "../../runs/queue.ts";
import { lastCursorOf } from "../../store/events.ts";
import type { Store } from "../../store/store.ts";
import { addWarnings, getTask, type TaskRecord, tasksWaitingFor, updateTask } from "../../store/tasks.ts";
import { setHalt } from "../../tasks/course.ts";
import { mergeOf } from "../../tasks/history.ts";
import { moveStart } from "../../tasks/parents.ts";
import type { Ended, Rule } from "../rule.ts";

/** A task that waits for others starts from their merges. It has no worktree yet, so its base can still change. */
export const dependencies: Rule = {
  name: "dependencies",
  needsVariables: false,
  isDue: (ended) => released(ended).length > 0,
  plan: async (ended) => () => {
    for (const child of released(ended))
      if (mergeOf(ended.task)) takeMerges(ended.store, child);
      else leaveToPerson(ended.store, child, ended.task.id);
    return [];
  },
};

function released({ store, run, task }: Ended): TaskRecord[] {
  const { pullRequest } = task.evidence.delivery ?? {};
  const isClosed = run.job.purpose === "follow" && pullRequest && !isOpen(pullRequest);
  return mergeOf(task) || isClosed ? tasksWaitingFor(store, task.id) : [];
}

/** The work that it waited for will not come, and only a person knows whether it can do without. */
function leaveToPerson(store: Store, child: TaskRecord, parent: string): void {
  const message = `The pull request of task ${parent} has ended without all of its work, which this task would lack.`;
  updateTask(store, child.id, { after: child.after.filter((other) => other !== parent) });
  holdBack(store, child.id);
  addWarnings(store, child.id, [message]);
  notifyOfHalt(store, child, { message });
}

/** Takes all that are merged by now, in the order of their merges: their runs may have ended in another. */
function takeMerges(store: Store, child: TaskRecord): void {
  const mergedAt = (parent: string): number => lastCursorOf(store, parent, "delivery.updated");
  const needs = [...child.needs];
  let { after, baseCommit } = child;
  for (const parent of child.after.toSorted((a, b) => mergedAt(a) - mergedAt(b))) {
    const merge = mergeOf(getTask(store, parent));
    if (!merge) continue;
    // Belay may learn of a forge's merges in any order.
    baseCommit = needs.length > 0 ? (merge.tip ?? merge.commit) : merge.commit;
    needs.push(merge.commit);
    after = after.filter((other) => other !== parent);
  }
  moveStart(store, child.id, { after, needs, baseCommit });
  if (after.length === 0) setHalt(store, child.id, null);
}
