import type { ReactNode } from "react";
import { safeLine } from "../../src/model/wording.ts";
import { may } from "../api/access.tsx";
import { cards } from "../api/live.ts";
import { useCell } from "../ui/cell.ts";
import { SelectField, TextField, Tick } from "../ui/controls.tsx";
import { type CourseChoice, CourseFields } from "./course-fields.tsx";

const LIMITS = { fix: "Rounds of fixes", maxTokens: "Most tokens a run", maxCost: "Most cost a run" };

export type Limits = Partial<Record<keyof typeof LIMITS, number>>;

export type Names = Partial<Record<"title" | "branch", string>>;

interface MoreProps {
  names: Names;
  withChanges: boolean;
  racing: boolean;
  repository: string | undefined;
  after: string;
  limits: Limits;
  course: CourseChoice;
  onChange(change: {
    course?: CourseChoice;
    after?: string;
    limits?: Limits;
    names?: Names;
    withChanges?: boolean;
  }): void;
}

export function MoreOptions({
  repository,
  after,
  limits,
  names,
  withChanges,
  racing,
  course,
  onChange,
}: MoreProps): ReactNode {
  const unmerged = (useCell(cards) ?? []).filter(
    (card) =>
      card.id === after ||
      (card.kind === "task" && card.repository === repository && card.phase !== "done" && card.phase !== "archived"),
  );
  return (
    <details>
      <summary>Names, order, review, delivery and limits</summary>
      <div className="stack">
        <div className="fields">
          <TextField
            label="Title"
            placeholder="The start of the prompt"
            value={names.title ?? ""}
            onChange={(title) => onChange({ names: { ...names, title } })}
          />
          <TextField
            label="Branch"
            placeholder="As your settings say"
            disabled={racing}
            value={names.branch ?? ""}
            onChange={(branch) => onChange({ names: { ...names, branch } })}
          />
        </div>
        {may("widen") && (
          <Tick checked={withChanges} onChange={(checked) => onChange({ withChanges: checked })}>
            Start from my uncommitted work too, which stays in place
          </Tick>
        )}
        <div className="fields">
          <SelectField
            label="Start once this is merged"
            value={after}
            onChange={(id) => onChange({ after: id })}
            choices={[
              { value: "", label: "No task" },
              ...unmerged.map(({ id, title }) => ({ value: id, label: safeLine(title) })),
            ]}
          />
          {!racing && (
            <CourseFields {...course} onChange={(change) => onChange({ course: { ...course, ...change } })} />
          )}
        </div>
        <div className="fields">
          {(Object.keys(LIMITS) as (keyof Limits)[]).map((name) => (
            <TextField
              key={name}
              label={LIMITS[name]}
              type="number"
              step="any"
              defaultValue={limits[name]}
              onChange={(text) => onChange({ limits: { ...limits, [name]: text === "" ? undefined : Number(text) } })}
            />
          ))}
        </div>
      </div>
    </details>
  );
}
