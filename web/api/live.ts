import type { BoardChange, Card, CardChange } from "../../src/model/board.ts";
import type { Access } from "../../src/model/device.ts";
import { errorCode } from "../../src/model/error.ts";
import { OMITTED } from "../transcript/row-list.ts";
import { cell } from "../ui/cell.ts";
import { call, follow, pause, REFUSED_MS, takeToken } from "./client.ts";
import { BATCHES, queries, readAgain, refresh } from "./queries.ts";

/** A busy task changes many times a second, and each look at it runs Git. */
const BUSY_LOOK_MS = 2000;
/** However many of a batch's tasks change, its report is read only this often. */
const BATCH_LOOK_MS = 1000;

/** Of every kind, newest first. Undefined until they have loaded. */
export const cards = cell<Card[] | undefined>(undefined);
/** Known before the cards are. */
export const access = cell<Access | undefined>(undefined);
export const connection = cell<"live" | "lost" | "unauthorized">("live");

/** What the leading tab has heard. */
type News =
  | { state: ReturnType<typeof connection.get> }
  | { grown: string[] }
  | { from: number; to: number; changes: CardChange[] };
type OnChange = (before: Card, card: Card) => void;

// A browser opens only six connections to a server, so one tab follows the board, and tells the others.
const tabs = new BroadcastChannel("board");
const looks = new Map<string, number>();
const readers = new Set<{ task: string; read(): void }>();
let cursor = -1;
let applied = load();

// An address that differs only in its token does not load the page again.
addEventListener("hashchange", () => takeToken().then((isTaken) => isTaken && location.reload()));
tabs.addEventListener("message", ({ data }: MessageEvent<News>) => hear(data));

/** Follows the board for all tabs until `signal` aborts. */
export async function leadTabs(signal: AbortSignal, onChange: OnChange): Promise<void> {
  await applied;
  let from = cursor;
  const tell = (news: News): void => {
    tabs.postMessage(news);
    hear(news, onChange);
  };
  const onData = (arrived: BoardChange[], to: number): void => {
    const grown = arrived.flatMap((each) => ("grown" in each ? each.grown : []));
    const changes = arrived.filter((each) => "card" in each);
    if (grown.length > 0) tell({ grown });
    if (changes.length > 0) tell({ from, to, changes });
    from = to;
  };
  if (from < 0 || signal.aborted) return;
  tell({ from, to: from, changes: [] });
  await follow(
    "GET /changes",
    { after: from, journals: true, omit: OMITTED },
    { onData, signal, onConnection: (problem) => tell({ state: stateAfter(problem) }) },
  );
}

/** Calls `read` whenever the task's journal may have grown, until `signal` aborts. */
export function onGrowth(task: string, read: () => void, signal: AbortSignal): void {
  const reader = { task, read };
  readers.add(reader);
  signal.addEventListener("abort", () => readers.delete(reader));
}

function stateAfter(problem: unknown): ReturnType<typeof connection.get> {
  if (!problem) return "live";
  // Only a token that is not valid counts as a guess.
  return ["unauthorized", "too-many-guesses"].includes(errorCode(problem) ?? "") ? "unauthorized" : "lost";
}

function hear(news: News, onChange?: OnChange): void {
  if ("grown" in news) {
    for (const { task, read } of readers) if (news.grown.includes(task)) read();
    return;
  }
  if ("state" in news) {
    // A new connection tells only of what is written from now on.
    if (news.state === "live") for (const { read } of readers) read();
    // Whatever failed while the board was away is read again.
    if (news.state === "live" && connection.get() !== "live") readAgain();
    connection.set(news.state);
    return;
  }
  applied = applied.then(async () => {
    // Some changes fell between two leaders.
    if (news.from > cursor) await load().then(readAgain);
    if (news.to <= cursor) return;
    cursor = news.to;
    apply(news.changes, onChange);
  });
}

async function load(): Promise<void> {
  try {
    const [loaded, allowed] = await Promise.all([call("GET /cards", {}), call("GET /access", {})]);
    access.set(allowed);
    cursor = loaded.cursor;
    cards.set(loaded.cards);
  } catch (problem) {
    connection.set(stateAfter(problem));
    if (connection.get() === "unauthorized") return;
    if (errorCode(problem) !== "unreachable") await pause(undefined, REFUSED_MS);
    await load();
  }
}

function apply(changes: CardChange[], onChange: OnChange | undefined): void {
  const byId = new Map(cards.get()?.map((card) => [card.id, card]));
  for (const { id, card } of changes) {
    const before = byId.get(id);
    if (card) byId.set(id, card);
    else byId.delete(id);
    if (card) onChange?.(before ?? { ...card, requests: [], trouble: null }, card);
    if (String(before?.requests ?? "") !== String(card?.requests ?? "")) void refresh(null, "GET /inbox");
    if ((card ?? before)?.kind === "task" && (Boolean(before?.busy) !== Boolean(card?.busy) || !card))
      void refresh(null, "GET /conflicts");
    const goesOn = card?.busy && card.busy === before?.busy && card.run?.state === before.run?.state;
    const { kind = "task", owner = null } = card ?? before ?? {};
    // A canvas or a preview is busy for as long as it serves, and tells its owner when it is ready.
    lookAgain(owner ?? id, goesOn && kind !== "preview" ? BUSY_LOOK_MS : 0);
    if (!goesOn && (kind === "design" || kind === "discussion")) void refresh(null, `GET /${kind}s`);
    const merges = card?.busy === "merge" || before?.busy === "merge";
    if (merges || (!goesOn && (card ?? before)?.batch)) lookAgain(BATCHES, goesOn ? BUSY_LOOK_MS : BATCH_LOOK_MS);
    // Those behind it in the queue move up, with no change of their own.
    if (merges && !goesOn)
      for (const other of byId.values()) if (other.busy === "merge") lookAgain(other.id, BUSY_LOOK_MS);
  }
  cards.set([...byId.values()].sort((a, b) => b.position - a.position));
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
