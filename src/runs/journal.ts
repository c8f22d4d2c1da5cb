import { ignore } from "../diagnostics/log.ts";
import type { Entry } from "../model/event.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { Projector } from "./projector.ts";

/** Any shorter, and a few dozen streaming runs spend more time waiting for the store than they gain. */
const BATCH_MS = 45;
/** Roughly in characters. A fuller batch is written before any more is read from the agent. */
const BATCH_WEIGHT = 256 * 1024;
const ENTRY_WEIGHT = 1024;

/** Collects a run's entries, merges deltas, and writes them in order and in batches. */
export class Journal {
  readonly #write: (entries: Entry[]) => Promise<void>;
  readonly #onFailure: (error: unknown) => void;
  readonly #projector: Projector;
  readonly #batch: Entry[] = [];
  #weight = 0;
  #timer: NodeJS.Timeout | undefined;
  /** Once a write has failed this stays rejected, so the journal never has a gap. */
  #written: Promise<void> = Promise.resolve();

  constructor(redactor: Redactor, write: (entries: Entry[]) => Promise<void>, onFailure: (error: unknown) => void) {
    this.#projector = new Projector(redactor);
    this.#write = write;
    this.#onFailure = onFailure;
  }

  add(entry: Entry): void {
    if (!this.#merge(entry)) {
      this.#batch.push(entry);
      this.#weight += entry.kind === "tool.diff" ? BATCH_WEIGHT : ENTRY_WEIGHT;
    }
    if ("text" in entry.payload && entry.kind !== "tool.output") this.#weight += entry.payload.text.length;
    this.#schedule();
  }

  async ready(): Promise<void> {
    if (this.#weight >= BATCH_WEIGHT) await this.flush().catch(ignore("a failed write has halted the run"));
  }

  /** Resolves when everything added so far is stored, but for an ending that may be the start of a secret. */
  flush(): Promise<void> {
    return this.#send(this.#takeBatch());
  }

  /** Stores that ending too. */
  endStreams(): Promise<void> {
    return this.#send([...this.#takeBatch(), ...this.#projector.end()]);
  }

  #merge(entry: Entry): boolean {
    const last = this.#batch.at(-1);
    if (entry.kind === "tool.output" || entry.kind === "tool.updated") {
      // Each of these holds the call's whole state, so it replaces one that has not been written yet.
      const index = this.#batch.findLastIndex(({ source }) => source?.toolCallId === entry.payload.toolCallId);
      const earlier = this.#batch[index];
      if (earlier?.kind !== entry.kind) return false;
      if (
        earlier.kind === "tool.output" &&
        "text" in entry.payload &&
        isPiece(earlier.payload.text, entry.payload.text)
      )
        return false;
      this.#batch[index] = { ...entry, payload: { ...earlier.payload, ...entry.payload } } as Entry;
      return true;
    }
    if (last?.kind !== entry.kind || last.source?.messageId !== entry.source?.messageId) return false;
    if (entry.kind === "agent.notice" || !("text" in last.payload && "text" in entry.payload)) return false;
    if ("name" in last.payload && "name" in entry.payload && last.payload.name !== entry.payload.name) return false;
    last.payload.text += entry.payload.text;
    return true;
  }

  #takeBatch(): Entry[] {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#weight = 0;
    const batch = this.#batch.splice(0);
    if (batch.length === 0) return this.#projector.pause();
    const entries = batch.flatMap((entry) => this.#projector.project(entry));
    if (this.#projector.holding) this.#schedule();
    return entries;
  }

  #schedule(): void {
    // While a write is slow the next batch grows, until it holds the agent back.
    this.#timer ??= setTimeout(
      () => this.#written.then(() => this.flush()).catch(ignore("a failed write has halted the run")),
      BATCH_MS,
    );
  }

  #send(entries: Entry[]): Promise<void> {
    if (entries.length > 0) this.#written = this.#written.then(() => this.#write(entries));
    this.#written.catch(this.#onFailure);
    return this.#written;
  }
}

/** Whether `next` does not repeat `earlier`, as when output comes in pieces. Only the start is compared, for speed. */
function isPiece(earlier: string, next: string): boolean {
  return !next.startsWith(earlier.slice(0, 64));
}
