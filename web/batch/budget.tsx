import { type ReactNode, useState } from "react";
import type { Batch } from "../../src/model/batch.ts";
import { describeCost, describeTokens } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { BATCHES, refresh } from "../api/queries.ts";
import { TextField } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";

/** As typed. Empty is no limit. */
export interface BudgetChoice {
  tokens: string;
  cost: string;
}

/** What the batch has used, and of how much. */
export function describeSpending({ usage, budget }: Batch): string {
  const tokens = describeTokens(usage);
  const cost = describeCost(usage);
  const mostCost = describeCost({
    tokens: null,
    cost: budget.cost === null ? null : { currency: usage.cost?.currency ?? "USD", amount: budget.cost },
  });
  const against = (used: string | null, most: string | null): string | null =>
    used && most ? `${used} of ${most}` : most ? `a budget of ${most}` : used;
  const mostTokens = budget.tokens === null ? null : `${budget.tokens.toLocaleString("en")}${tokens ? "" : " tokens"}`;
  return [against(tokens, mostTokens), against(cost, mostCost)].filter(Boolean).join(" · ");
}

export function BudgetFields({
  budget,
  onChange,
}: {
  budget: BudgetChoice;
  onChange(budget: BudgetChoice): void;
}): ReactNode {
  return (
    <>
      <TextField
        label="Most tokens in all"
        type="number"
        min={1}
        value={budget.tokens}
        onChange={(tokens) => onChange({ ...budget, tokens })}
      />
      <TextField
        label="Most cost in all"
        type="number"
        min={0}
        step="any"
        value={budget.cost}
        onChange={(cost) => onChange({ ...budget, cost })}
      />
    </>
  );
}

export function BudgetDialog({ batch, onClose }: { batch: Batch; onClose(): void }): ReactNode {
  const [budget, setBudget] = useState({ tokens: `${batch.budget.tokens ?? ""}`, cost: `${batch.budget.cost ?? ""}` });
  const action = useAction(async () => {
    await call("POST /batches/{batch}/resume", {
      batch: batch.id,
      maxTokens: budget.tokens ? Number(budget.tokens) : undefined,
      maxCost: budget.cost ? Number(budget.cost) : undefined,
    });
    await refresh(BATCHES);
    onClose();
  }, "inline");
  return (
    <ActionModal title="Resume with a new budget" verb="Resume" {...{ action, onClose }}>
      <p className="muted">It has used {describeSpending(batch)}. That counts against the new budget too.</p>
      <div className="fields">
        <BudgetFields budget={budget} onChange={setBudget} />
      </div>
    </ActionModal>
  );
}
