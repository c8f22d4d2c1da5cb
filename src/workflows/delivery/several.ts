import type { Caller } from "../../model/actor.ts";
import { newCourse } from "../../model/course-record.ts";
import { describeConcern } from "../../model/evidence.ts";
import type { DeliveryOptions } from "../../model/options.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { setCourse } from "../../tasks/course.ts";
import { type RunPlan, startEach } from "../../tasks/enqueue.ts";
import { viewTask } from "../../tasks/view.ts";
import { planMergeRun } from "./start.ts";

type Options = Pick<DeliveryOptions, "force" | "into" | "squash" | "verify"> & Caller & { fix?: number | undefined };

/** All pass the gate first, and then enter the queue together. A task with rounds gets back what stops it there. */
export async function queueMerges(store: Store, tasks: TaskRecord[], options: Options): Promise<void> {
  const { into, squash, verify, fix } = options;
  const plans: RunPlan[] = [];
  for (const [at, task] of tasks.entries()) {
    const plan = await planMergeRun(store, task, { ...options, ahead: tasks.slice(0, at).map(({ id }) => id) });
    const rounds = fix ?? task.course?.rounds ?? task.settings.fix;
    const view = rounds > 0 && (await viewTask(store, task, "detailed"));
    plans.push(() => {
      const planned = plan();
      if (!view || planned.length === 0) return planned;
      const review = task.course?.review ?? view.review?.runtime ?? null;
      const seenConcerns = view.concerns?.map(describeConcern) ?? [];
      setCourse(
        store,
        task.id,
        newCourse({ deliver: "merge", rounds, review, seenConcerns, how: { into, squash, verify } }),
      );
      return planned;
    });
  }
  await startEach(store, () => plans.flatMap((plan) => plan()));
}
