import { requireIdentity } from "../git/commit.ts";
import { remoteFor } from "../git/remote.ts";
import { type Caller, requireRight } from "../model/actor.ts";
import { type CourseRecord, newCourse } from "../model/course-record.ts";
import { BelayError } from "../model/error.ts";
import { agentOf, type RunOptions } from "../model/options.ts";
import { variablesNow } from "../runs/variables.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { checksThatCount } from "./agent-limits.ts";
import { runtimeFor } from "./runtime-of.ts";

/** The course that a new task was asked to take. Whatever would stop it hours later is refused now. */
export async function courseFor(
  store: Store,
  task: TaskRecord,
  { review, deliver, fix = 0, batch, actor, signal }: RunOptions & Caller & { batch?: string },
): Promise<CourseRecord | null> {
  if (!review && !deliver && !batch) return null;
  if (deliver) {
    requireRight(actor, "deliver", "deliver");
    if (!task.target)
      throw new BelayError(
        "no-target",
        "The task would not start from a branch, so it has none to go to.",
        "name one.",
        { option: "base" },
      );
    await requireIdentity(task.repository);
    if (deliver === "pr") await remoteFor(task.repository, task.target);
  }
  if (deliver === "merge" && checksThatCount(task, task.settings.checks, actor).length === 0)
    throw new BelayError(
      "no-checks",
      "With no checks, nothing shows that it is safe to merge with nobody there.",
      actor.kind === "agent" ? "the repository must have one of its own." : "add one.",
      { option: "checks" },
    );
  if (review) await runtimeFor(store, task, "create", signal, { runtime: agentOf(review).runtime, readOnly: true });
  return newCourse({ review: review ?? null, deliver: deliver ?? "none", rounds: fix, variables: variablesNow(store) });
}
