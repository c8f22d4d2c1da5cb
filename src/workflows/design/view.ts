import type { Design } from "../../model/design.ts";
import { readPayloads } from "../../store/events.ts";
import { runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { ownedBy, type TaskRecord } from "../../store/tasks.ts";
import { servedBy } from "../preview/address.ts";
import { revisionsOf } from "./revisions.ts";

export function viewDesign(store: Store, { id, title, runtime }: TaskRecord): Design {
  return store.read(() => {
    const revisions = revisionsOf(store, id).map(({ runId: _, ...revision }) => revision);
    const revision = revisions.at(-1)?.number ?? null;
    const canvas = ownedBy(store, id).flatMap((start) => servedBy(store, start) ?? [])[0];
    return {
      id,
      title,
      runtime,
      ...outcomeOf(store, id),
      revision,
      revisions,
      url: canvas && revision ? `${canvas}${revision}/` : null,
    };
  });
}

function outcomeOf(store: Store, id: string): Pick<Design, "outcome" | "reason"> {
  const runs = runsOf(store, id);
  if (runs.some(({ endedAt }) => endedAt === null)) return { outcome: null, reason: null };
  const last = runs.findLast(({ startedAt }) => startedAt !== null);
  const [judged] = last ? readPayloads(store, last.id, "design.judged") : [];
  if (judged) return { outcome: judged.outcome, reason: judged.reason };
  if (last?.job.purpose === "rewind" && !last.outcome?.error) return { outcome: "ready", reason: null };
  // Its supervisor was lost, or it was stopped in the queue.
  const error = last?.outcome?.error;
  return { outcome: error ? "failed" : "cancelled", reason: error?.message ?? null };
}
