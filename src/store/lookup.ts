import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import { kindsWith } from "../model/task-kinds.ts";
import type { Store } from "./store.ts";

const LISTED_BY = { task: "list", request: "inbox", discussion: "discussions", batch: "batches" } as const;

/** The full id that a person meant by an id or a unique prefix of one. */
export function expandId(store: Store, noun: keyof typeof LISTED_BY, prefix: string): string {
  const start = prefix.toLowerCase();
  // What no list shows must not make a prefix ambiguous.
  const listed = noun === "task" ? `kind IN ('${kindsWith("isConversation").join("', '")}')` : "true";
  const plural = noun === "batch" ? "batches" : `${noun}s`;
  const sql = `SELECT id FROM ${plural} WHERE id >= ? AND id < ? AND (id = ? OR ${listed}) LIMIT 5`;
  const ids = start === "" ? [] : store.all<{ id: string }>(sql, start, `${start}~`, start).map(({ id }) => id);
  if (ids.length > 1) {
    throw new BelayError(
      `ambiguous-${noun}`,
      `"${prefix}" fits several ${plural}: ${ids.join(", ")}.`,
      "type more of the id.",
    );
  }
  if (ids[0]) return ids[0];
  throw new BelayError(`unknown-${noun}`, `There is no ${noun} "${prefix}".`, "list the ids.", {
    next: step(LISTED_BY[noun]),
  });
}
