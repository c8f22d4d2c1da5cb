import { describeConcern } from "../../model/evidence.ts";
import type { RankedTask, Task } from "../../model/task.ts";
import { count } from "../../model/wording.ts";

type Measure = (task: Task) => [score: number, reason: string | null];

const REVIEW_SCORES = { passed: 1, "needs-changes": -1, inconclusive: 0, failed: 0 };

/** Weightiest first, and higher is better. Each is Belay's own observation: what an agent said counts for nothing. */
const MEASURES: Measure[] = [
  ({ run }) => (run?.state === "completed" ? [1, null] : [0, `its run is ${run?.state ?? "not started"}`]),
  ({ tree, changes }) => (changes.length > 0 ? [1, null] : [0, tree ? "it changed nothing" : "its files are unknown"]),
  ({ checks }) => {
    const passed = checks.filter(({ status, stale }) => status === "passed" && !stale).length;
    return [passed, checks.length > 0 ? `${passed} of ${checks.length} checks passed` : "no check ran"];
  },
  ({ concerns = [] }) => [-concerns.length, concerns.map(describeConcern).join("; ") || null],
  ({ review }) => (review && !review.stale ? [REVIEW_SCORES[review.verdict], `review ${review.verdict}`] : [0, null]),
  ({ proof }) => (proof && !proof.stale ? [Number(proof.status === "proven"), `tests ${proof.status}`] : [0, null]),
  ({ lines: { added, removed } }) => [
    -(added + removed),
    added + removed > 0 ? count(added + removed, "changed line") : null,
  ],
];

/** Best first. Tasks that are equal in every measure share a place. */
export function rankTasks(tasks: Task[]): RankedTask[] {
  const compare = (a: Task, b: Task): number =>
    MEASURES.map((measure) => measure(b)[0] - measure(a)[0]).find((difference) => difference !== 0) ?? 0;
  return tasks.toSorted(compare).map((task) => ({
    ...task,
    rank: {
      place: 1 + tasks.filter((other) => compare(other, task) < 0).length,
      reasons: MEASURES.flatMap((measure) => measure(task)[1] ?? []),
    },
  }));
}
