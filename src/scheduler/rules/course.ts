import { runsOf, stepsAmong } from "../../store/runs.ts";
import type { Rule } from "../rule.ts";

/** A task with a course goes on from each step to the next, and from a change that a person makes. */
export const course: Rule = {
  name: "course",
  needsVariables: true,
  isDue({ store, run, task }) {
    if (!task.course) return false;
    const runs = runsOf(store, task.id);
    const isLast =
      stepsAmong(runs).at(-1)?.id === run.id || (run.job.purpose === "change" && runs.at(-1)?.id === run.id);
    return isLast && runs.every(({ endedAt }) => endedAt !== null);
  },
  plan: async ({ store, task }) => (await import("../course/advance.ts")).planCourse(store, task.id),
};
