import { currentTree } from "../../evidence/tree.ts";
import type { Caller } from "../../model/actor.ts";
import { BelayError } from "../../model/error.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { getTask } from "../../store/tasks.ts";
import { recordAsRun } from "../../tasks/enqueue.ts";
import { chosenFindings } from "../../tasks/feedback.ts";
import { idleWorktree, redactorOf } from "../../tasks/history.ts";

const MAX_REASON = 2000;

/** Sets one finding aside for a reason, which the receipt and the pull request then show. */
export async function dismissFinding(
  store: Store,
  task: TaskRecord,
  { number, reason, actor }: { number: number; reason: string } & Caller,
): Promise<void> {
  if (reason.length > MAX_REASON)
    throw new BelayError("usage", `A reason may have ${MAX_REASON} characters.`, "shorten it.", { option: "reason" });
  const tree = await currentTree(idleWorktree(store, task), task.id);
  const [finding] = chosenFindings(getTask(store, task.id), tree, [number]);
  const payload = { number, title: finding?.title ?? "", reason: redactorOf(store, task.id).text(reason) };
  await recordAsRun(store, task.id, { purpose: "change", entry: { kind: "finding.dismissed", payload }, actor });
}
