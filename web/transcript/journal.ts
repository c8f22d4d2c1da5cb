import { useEffect, useMemo } from "react";
import type { JournalEvent } from "../../src/model/event.ts";
import { call, follow } from "../api/client.ts";
import { connection } from "../api/live.ts";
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

  async follow(signal: AbortSignal): Promise<void> {
    if (this.shown.get().error || !this.shown.get().rows) await this.loadEarlier();
    if (!this.shown.get().rows) return;
    const onData = (events: JournalEvent[]): void => this.#add(events, this.shown.get().earlier);
    await follow(
      "GET /events",
      { task: this.#task, after: this.#events.at(-1)?.cursor ?? 0, omit: OMITTED },
      { onData, signal },
    );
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
