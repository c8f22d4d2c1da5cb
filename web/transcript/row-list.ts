import type { Event, EventKind } from "../../src/model/event.ts";
import type { Block } from "../../src/model/transcript/blocks.ts";
import { splitBlocks } from "../../src/model/transcript/blocks.ts";
import { Fold, type Part } from "../../src/model/transcript/fold.ts";
import { UNSHOWN } from "../../src/model/transcript/remarks.ts";

/** Frequent, and without a row. */
export const OMITTED: EventKind[] = [
  ...UNSHOWN,
  "plan.updated",
  "usage.updated",
  "controls.observed",
  "agent.status",
  "sandbox.attested",
  "network.judged",
];

/** `lead` opens a code fence that the row before left open. */
export type Row = Exclude<Part, { type: "plan" }> & { key: string; runId: string; at: string; lead?: string };
export type RowOf<Type extends Row["type"]> = Extract<Row, { type: Type }>;

/** The rows of a transcript. A row that changes is replaced. */
export class RowList {
  readonly rows: Row[] = [];
  readonly #fold = new Fold();
  /** Of the rows that a later part of this run may replace. */
  readonly #positions = new Map<string, number>();

  readonly #begun: Block | null;

  /** `begun` is the start of a message that the first event goes on with. */
  constructor(begun: Block | null = null) {
    this.#begun = begun;
  }

  add(event: Event): void {
    const { runId, sequence, at } = event;
    const push = (content: Omit<Row, "key" | "runId" | "at">): number =>
      this.rows.push({ ...content, key: `${runId}:${sequence}:${pushed++}`, runId, at } as Row) - 1;
    let pushed = 0;
    for (const part of this.#fold.add(event)) {
      if (part.type === "plan" || (part.type === "remark" && part.level === "detail")) continue;
      const key = "key" in part ? part.key : undefined;
      const position = key === undefined ? undefined : this.#positions.get(key);
      if (position !== undefined) this.#replace(position, part);
      else if (key !== undefined) this.#positions.set(key, push(part));
      else if (part.type === "text") for (const block of this.#continueText(part, runId)) push(block);
      else push(part);
    }
    if (event.kind === "run.ended") this.#positions.clear();
  }

  #replace(position: number, content: object): void {
    const row = this.rows[position] as Row;
    this.rows[position] = { ...row, ...content, key: row.key };
  }

  /** Adds to the last row what belongs there, and returns the rest. */
  #continueText(part: Extract<Part, { type: "text" }>, runId: string): (typeof part & { lead: string })[] {
    const last = this.rows.at(-1);
    const begun =
      last?.type === "text" &&
      last.runId === runId &&
      last.channel === part.channel &&
      last.messageId === part.messageId
        ? last
        : undefined;
    const start = begun ?? (last ? undefined : this.#begun);
    const whole = { lead: start?.lead ?? "", text: (start?.text ?? "") + part.text };
    const blocks = (part.channel === "message" ? splitBlocks(whole) : [whole]).map((block) => ({ ...part, ...block }));
    if (begun) this.#replace(this.rows.length - 1, blocks.shift() ?? {});
    return blocks;
  }
}
