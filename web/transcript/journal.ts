import { useEffect, useMemo } from "react";
import { errorCode } from "../../src/model/error.ts";
import type { JournalEvent } from "../../src/model/event.ts";
import { call, pause, REFUSED_MS } from "../api/client.ts";
import { connection, onGrowth } from "../api/live.ts";
import { visible } from "../shell/watch.ts";
import { cell, useCell } from "../ui/cell.ts";
import { OMITTED, type Row, RowList } from "./row-list.ts";

interface Shown {
  /** Undefined until the first page is in. */
  rows?: Row[];
  earlier: boolean;
  error?: unknown;
}

/** A task's journal from its end: the last page at once, then what is written next, and earlier pages on demand. */
class Journal {
  readonly shown = cell<Shown>({ earlier: false });
  readonly #task: string;
  #events: JournalEvent[] = [];
  #list = new RowList();
  #loading: Promise<void> | undefined;

  constructor(task: string) {
    this.#task = task;
  }

  readonly loadEarlier = (): Promise<void> => {
    this.#loading ??= call("GET /tasks/{task}/events", {
      task: this.#task,
      before: this.#events[0]?.cursor,
      omit: OMITTED,
    })
      .then(({ events, earlier, begun }) => {
        const later = this.#events;
        this.#events = [];
        this.#list = new RowList(begun);
        this.#add([...events, ...later], earlier);
      })
      .catch((error: unknown) => this.shown.set({ ...this.shown.get(), error }))
      .finally(() => {
        this.#loading = undefined;
      });
    return this.#loading;
  };

  /** It holds no connection open. The stream that all tabs share says when there is more to read. */
  async follow(signal: AbortSignal): Promise<void> {
    if (this.shown.get().error || !this.shown.get().rows) await this.loadEarlier();
    if (!this.shown.get().rows || signal.aborted) return;
    let isBehind = false;
    let isReading = false;
    const catchUp = async (): Promise<void> => {
      isBehind = true;
      if (isReading) return;
      isReading = true;
      while (isBehind && !signal.aborted) {
        isBehind = false;
        try {
          if (await this.#readOn(signal)) isBehind = true;
        } catch (problem) {
          // The page itself says so if the task is gone. Any other failure may have cost the last news that will come.
          if (errorCode(problem) !== "unknown-task") isBehind = true;
          await pause(undefined, REFUSED_MS);
        }
      }
      isReading = false;
    };
    onGrowth(this.#task, catchUp, signal);
    await catchUp();
  }

  /** Adds the next page, and returns whether there are more. */
  async #readOn(signal: AbortSignal): Promise<boolean> {
    const input = { task: this.#task, after: this.#events.at(-1)?.cursor ?? 0, omit: OMITTED };
    const { events, later } = await call("GET /tasks/{task}/later-events", input, signal);
    if (events.length > 0 && !signal.aborted) this.#add(events, this.shown.get().earlier);
    return later;
  }

  #add(events: JournalEvent[], earlier: boolean): void {
    for (const each of events) {
      this.#events.push(each);
      this.#list.add(each.event);
    }
    this.shown.set({ rows: [...this.#list.rows], earlier });
  }
}

export function useJournal(task: string): Shown & { loadEarlier(): Promise<void> } {
  const journal = useMemo(() => new Journal(task), [task]);
  // After a break, what could not be read is read again.
  const isLive = useCell(connection) === "live";
  const watched = useCell(visible) && isLive;
  useEffect(() => {
    const ended = new AbortController();
    if (watched) void journal.follow(ended.signal);
    return () => ended.abort();
  }, [journal, watched]);
  return { ...useCell(journal.shown), loadEarlier: journal.loadEarlier };
}
