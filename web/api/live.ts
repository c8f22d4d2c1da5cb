import { errorCode } from "../../src/model/error.ts";
import type { Card, CardChange } from "../../src/server/replies.ts";
import { cell } from "../ui/cell.ts";
import { call, follow } from "./client.ts";
import { queries, refresh } from "./queries.ts";

/** A busy task changes many times a second, and each look at it runs Git. */
const BUSY_LOOK_MS = 2000;

/** Newest first. Undefined until they have loaded. */
export const cards = cell<Card[] | undefined>(undefined);
export const connection = cell<"live" | "lost" | "unauthorized">("live");

let cursor: number | undefined;
const looks = new Map<string, number>();

/** Keeps `cards`, and all that is shown of them, current until `signal` aborts. */
export async function followCards(signal: AbortSignal, onChange: (before: Card, card: Card) => void): Promise<void> {
  const onConnection = (problem: unknown): void =>
    connection.set(problem ? (errorCode(problem) === "unauthorized" ? "unauthorized" : "lost") : "live");
  while (cursor === undefined) {
    try {
      const loaded = await call("GET /cards", {}, signal);
      cursor = loaded.cursor;
      cards.set(loaded.cards);
    } catch (problem) {
      if (!signal.aborted) onConnection(problem);
      if (errorCode(problem) !== "unreachable") return;
    }
  }
  const onData = (changes: CardChange[], reached: number): void => {
    cursor = reached;
    const byId = new Map(cards.get()?.map((card) => [card.id, card]));
    for (const { id, card } of changes) {
      const before = byId.get(id);
      if (card) byId.set(id, card);
      else byId.delete(id);
      if (card) onChange(before ?? { ...card, requests: [], trouble: null }, card);
      if (String(before?.requests ?? "") !== String(card?.requests ?? "")) void refresh(null, "GET /inbox");
      if (Boolean(before?.busy) !== Boolean(card?.busy) || !card) void refresh(null, "GET /conflicts");
      lookAgain(
        id,
        card?.busy && card.busy === before?.busy && card.run?.state === before.run?.state ? BUSY_LOOK_MS : 0,
      );
    }
    cards.set([...byId.values()].sort((a, b) => b.position - a.position));
  };
  await follow("GET /changes", { after: cursor }, { onData, onConnection, signal });
}

function lookAgain(task: string, delay: number): void {
  if (delay > 0 && looks.has(task)) return;
  clearTimeout(looks.get(task));
  const look = (): void => {
    looks.delete(task);
    // In a large repository a look can outlast the wait, and must still get to finish.
    void (delay > 0 ? queries.invalidateQueries({ queryKey: [task] }, { cancelRefetch: false }) : refresh(task));
  };
  looks.set(task, window.setTimeout(look, delay));
}
