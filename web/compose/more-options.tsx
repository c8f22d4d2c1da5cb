import type { ReactNode } from "react";
import { safeLine } from "../../src/model/wording.ts";
import { cards } from "../api/live.ts";
import { useCell } from "../ui/cell.ts";
import { SelectField, TextField } from "../ui/controls.tsx";

const LIMITS = { fix: "Times to return failed checks", maxTokens: "Most tokens a run", maxCost: "Most cost a run" };

export type Limits = Partial<Record<keyof typeof LIMITS, number>>;

interface MoreProps {
  repository: string | undefined;
  after: string;
  limits: Limits;
  onChange(change: { after?: string; limits?: Limits }): void;
}

export function MoreOptions({ repository, after, limits, onChange }: MoreProps): ReactNode {
  const unmerged = (useCell(cards) ?? []).filter(
    (card) =>
      card.id === after ||
      (card.kind === "task" && card.repository === repository && card.phase !== "done" && card.phase !== "archived"),
  );
  return (
    <details>
      <summary>Order and limits</summary>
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
    </details>
  );
}
