import { BelayError } from "../model/error.ts";
import type { Budget } from "../model/manifest.ts";
import type { Usage } from "../model/task.ts";
import { totalUsage } from "../model/task.ts";
import type { Profile } from "../runtimes/profile.ts";
import type { BatchRecord } from "../store/batches.ts";
import { usageIn } from "../store/batches.ts";
import type { Store } from "../store/store.ts";

export const OVER_BUDGET = "over-budget";

/** Why the run must stop, if what its agent has reported is past the budget. */
export function overrun({ tokens, cost }: Partial<Usage>, budget: Budget): BelayError | undefined {
  const over = (used: number | undefined, limit: number | null, unit: string): BelayError | undefined =>
    used !== undefined && limit !== null && used > limit
      ? new BelayError(
          OVER_BUDGET,
          `The run used ${Number(used.toFixed(4))} ${unit}, past its budget of ${limit}.`,
          "each new run has the whole budget again.",
        )
      : undefined;
  return (
    over(tokens ? tokens.input + tokens.output : undefined, budget.tokens, "tokens") ??
    over(cost?.amount, budget.cost, cost?.currency ?? "")
  );
}

export function warnOfIdleBudget(budget: Budget, { label, liveUsage = [] }: Profile): string[] {
  return (["tokens", "cost"] as const)
    .filter((kind) => budget[kind] !== null && !liveUsage.includes(kind))
    .map((kind) => `${label} is not known to report ${kind} during a turn, so that budget may not stop one.`);
}

export function isSpent(store: Store, { id, budget }: Pick<BatchRecord, "id" | "budget">): boolean {
  return (budget.tokens ?? budget.cost) !== null && overrun(totalUsage(usageIn(store, id)), budget) !== undefined;
}
