import type { ReactNode } from "react";
import { type Course, DELIVERIES } from "../../src/model/course.ts";
import { useGet } from "../api/queries.ts";
import { SelectField } from "../ui/controls.tsx";

const WAYS: Record<Course["deliver"], string> = { none: "Leave it to me", merge: "Merge", pr: "Open a pull request" };

export interface CourseChoice {
  /** A runtime, or empty for no review. */
  review: string;
  deliver: Course["deliver"];
}

/** What Belay does by itself once a task's checks pass. */
export function CourseFields({
  review,
  deliver,
  onChange,
}: CourseChoice & { onChange(change: Partial<CourseChoice>): void }): ReactNode {
  const runtimes = useGet("GET /setup", {}).data?.runtimes ?? [];
  const reviewers = runtimes.map(({ id, name, installed }) => ({
    value: id,
    label: installed ? name : `${name} (not installed)`,
  }));
  // One that is taken over from a batch may name a model too.
  const other = review && !runtimes.some(({ id }) => id === review) ? [{ value: review, label: review }] : [];
  return (
    <>
      <SelectField
        label="Review by"
        value={review}
        onChange={(value) => onChange({ review: value })}
        choices={[{ value: "", label: "No agent" }, ...other, ...reviewers]}
      />
      <SelectField
        label="Deliver, once it has passed"
        value={deliver}
        onChange={(value) => onChange({ deliver: value as Course["deliver"] })}
        choices={DELIVERIES.map((value) => ({ value, label: WAYS[value] }))}
      />
    </>
  );
}
