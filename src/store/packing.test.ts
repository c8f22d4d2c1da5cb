import { deflateRawSync, inflateRawSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { holds } from "../../test/support/fuzz.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { findBrokenLink } from "../model/chain.ts";
import type { Entry, EventKind } from "../model/event.ts";
import { newId } from "../model/id.ts";
import { newTask } from "../tasks/create.ts";
import * as events from "./events.ts";
import { packJournal } from "./packing.ts";
import { PACK_SPAN } from "./packs.ts";
import { insertRun } from "./runs.ts";
import { Store } from "./store.ts";
import { insertTask } from "./tasks.ts";

interface Run {
  id: string;
  taskId: string;
}

const KINDS = ["message.delta", "thought.delta", "tool.output", "check.output", "tool.started"] as const;

async function openStore(home = scratchFolder()): Promise<Store> {
  const store = await Store.open(home);
  onTestFinished(() => store.close());
  return store;
}

function addRun(store: Store, taskId?: string): Run {
  const task = newTask(store, { title: "", runtime: "", repository: {}, baseCommit: "", settings: {} });
  if (!taskId) insertTask(store, task);
  const run = { id: newId(12), taskId: taskId ?? task.id };
  insertRun(store, { ...run, job: { purpose: "edit" }, prompt: "", promptIsExact: 1, manifest: null });
  return run;
}

function append(store: Store, run: Run, kind: EventKind, texts: string[], id = "a"): void {
  const entries = texts.map((text) => ({
    kind,
    payload: { text, ...(kind.startsWith("tool.") && { toolCallId: id }) },
    source: { messageId: id },
  }));
  store.write(() => events.appendEvents(store, run, entries as Entry[]));
}

const words = (count: number): string[] => Array.from({ length: count }, (_, n) => `word ${n} `);
const end = (store: Store, run: Run): void => append(store, run, "run.ended", [""]);
const countRows = (store: Store): number => store.get<{ n: number }>("SELECT count(*) AS n FROM events").n;
const journalOf = (store: Store, { taskId }: Run) => [...events.allEvents(store, taskId)];

async function withEndedStream(count: number): Promise<{ store: Store; run: Run }> {
  const store = await openStore();
  const run = addRun(store);
  append(store, run, "message.delta", words(count));
  end(store, run);
  return { store, run };
}

/** What every reader sees, from each of these cursors. */
function readAll(store: Store, runs: Run[], cursors: number[], omit: EventKind[]): string[] {
  const fromCursors = cursors.flatMap((cursor) => [
    events.readEvents(store, null, cursor, omit),
    ...runs.slice(0, 2).map(({ taskId }) => {
      const page = events.readEventsBefore(store, taskId, cursor, omit);
      return {
        page,
        said: page.events[0] && events.saidBefore(store, page.events[0], omit),
        next: events.readEvents(store, taskId, cursor, omit),
        later: events.hasEventsAfter(store, taskId, cursor, omit),
      };
    }),
  ]);
  const ofRuns = runs.map(({ id, taskId }) => ({
    start: events.cursorBefore(store, id),
    replies: [undefined, 1, 7, 300].map((last) => events.readReply(store, id, last)),
    entries: events.entriesOf(store, id, KINDS.slice(1)),
    results: events.toolResults(store, id, "b"),
    byKind: KINDS.map((kind) => [
      events.lastEntry(store, id, [kind]),
      events.latestEntries(store, id, kind, 9),
      events.lastCursorOf(store, taskId, kind),
    ]),
  }));
  return [...fromCursors, ...ofRuns, events.lastCursor(store)].map((seen) => JSON.stringify(seen));
}

it("gives every reader what it saw before, wherever its cursor is", async () => {
  const burst = fc.record({
    run: fc.nat(3),
    kind: fc.constantFrom(...KINDS, "message.delta"),
    id: fc.constantFrom("a", "b"),
    count: fc.constantFrom(1, 3, 5, 40, 300),
    text: fc.constantFrom("word ", "é😀\0\n", '"[', "long ".repeat(700), "too long to be inline ".repeat(200)),
    /** Another task streams meanwhile. */
    isMixed: fc.boolean(),
    /** As when other tasks write much in between. */
    skipped: fc.constantFrom(0, 0, 0, PACK_SPAN - 20),
  });
  const bursts = fc.array(burst, { minLength: 4, maxLength: 10 });
  const places = fc.array(fc.nat(), { minLength: 4, maxLength: 4 });
  let saved = 0;
  await holds(
    fc.asyncProperty(bursts, places, fc.subarray([...KINDS], { maxLength: 2 }), async (bursts, places, omit) => {
      const store = await openStore();
      const runs = [addRun(store), addRun(store), addRun(store)];
      runs.push(addRun(store, runs[0].taskId));
      const readGrown = events.growthFromNow(store);
      for (const { run, kind, id, count, text, isMixed, skipped } of bursts) {
        store.run("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'events'", skipped);
        for (let n = 0; n < count; n++) {
          append(store, runs[run], kind, [text + n], id);
          if (isMixed) append(store, runs[(run + 1) % runs.length], "message.delta", [`${n} `]);
        }
      }
      for (const run of runs) end(store, run);
      const positions = store.all<{ position: number }>("SELECT position FROM events").map(({ position }) => position);
      const cursors = [0, Number.MAX_SAFE_INTEGER, ...places.map((place) => positions[place % positions.length])];

      const before = readAll(store, runs, cursors, omit);
      for (const { taskId } of runs) await packJournal(store, taskId);
      expect(readAll(store, runs, cursors, omit)).toEqual(before);
      expect(readGrown()).toHaveLength(3);
      saved += positions.length - countRows(store);
      store.close();
    }),
    30,
  );
  expect(saved).toBeGreaterThan(5000);
});

it("packs only what has ended, and the chain goes on after it", async () => {
  const { store, run } = await withEndedStream(100);
  append(store, addRun(store, run.taskId), "message.delta", words(10));
  await packJournal(store, run.taskId);
  append(store, run, "task.changed", [""]);
  expect({ rows: countRows(store), broken: findBrokenLink(journalOf(store, run)) }).toEqual({ rows: 13 });
});

it("frees room that the next run takes", async () => {
  const { store, run } = await withEndedStream(2000);
  const pages = (): number => store.get<{ page_count: number }>("PRAGMA page_count").page_count;
  await packJournal(store, run.taskId);
  const before = pages();
  append(store, addRun(store), "message.delta", words(1500));
  expect(pages()).toBe(before);
});

it("loses nothing when a write fails half way, and a later call packs the rest", async () => {
  const { store, run } = await withEndedStream(600);
  const before = journalOf(store, run);
  // By then the rows of the second pack are deleted.
  store.run(
    "CREATE TRIGGER fail BEFORE UPDATE ON events WHEN new.sequence > 256 BEGIN SELECT raise(FAIL, 'full'); END",
  );
  await packJournal(store, run.taskId);
  expect({ rows: countRows(store), journal: journalOf(store, run) }).toEqual({ rows: 346, journal: before });
  store.run("DROP TRIGGER fail");
  await packJournal(store, run.taskId);
  expect({ rows: countRows(store), journal: journalOf(store, run) }).toEqual({ rows: 4, journal: before });
});

it("leaves rows alone that another process has packed since it read them", async () => {
  const { store, run } = await withEndedStream(600);
  const before = journalOf(store, run);
  const other = await openStore(store.home);
  const write = store.write.bind(store);
  let rival: Promise<void> | undefined;
  store.write = (body) => {
    // The rival's first pack then begins later than the one that is about to be written.
    if (!rival) other.run("UPDATE events SET toolCall = 'apart' WHERE sequence = 1");
    rival ??= packJournal(other, run.taskId);
    return write(body);
  };
  await packJournal(store, run.taskId);
  await rival;
  expect(journalOf(store, run)).toEqual(before);
});

describe("tampering", () => {
  function editPack(store: Store, edit: (json: string) => string): void {
    const { pack } = store.get<{ pack: Buffer }>("SELECT pack FROM events WHERE pack IS NOT NULL");
    const edited = edit(inflateRawSync(pack).toString());
    expect(edited).not.toBe(inflateRawSync(pack).toString());
    store.run("UPDATE events SET pack = ? WHERE pack IS NOT NULL", deflateRawSync(edited));
  }
  const dropOne = (json: string): string =>
    JSON.stringify(JSON.parse(json), (_, value: unknown) => (Array.isArray(value) ? value.toSpliced(5, 1) : value));

  it.for<[string, (store: Store) => unknown]>([
    ["the first text is changed", (store) => editPack(store, (json) => json.replace("word 0", "lie"))],
    ["a later text is changed", (store) => editPack(store, (json) => json.replace("word 5", "lie"))],
    ["a time is changed", (store) => editPack(store, (json) => json.replace(/(?<="times":\[)\d+/, "99999"))],
    ["an event is removed", (store) => editPack(store, dropOne)],
    ["its own text is changed", (store) => store.run("UPDATE events SET body = replace(body, 'word', 'lie')")],
    ["it is emptied", (store) => store.run("UPDATE events SET pack = NULL")],
    ["it is removed", (store) => store.run("DELETE FROM events WHERE pack IS NOT NULL")],
  ])("with a pack shows when %s", async ([, tamper]) => {
    const { store, run } = await withEndedStream(20);
    await packJournal(store, run.taskId);
    expect(findBrokenLink(journalOf(store, run))).toBeUndefined();
    tamper(store);
    expect(findBrokenLink(journalOf(store, run))).toBeDefined();
  });

  it("is reported when a pack cannot be read", async () => {
    const { store, run } = await withEndedStream(20);
    await packJournal(store, run.taskId);
    store.run("UPDATE events SET pack = substr(pack, 1, 30)");
    expect(() => journalOf(store, run)).toThrow("was altered");
  });

  it("before packing still shows at the same event", async () => {
    const { store, run } = await withEndedStream(20);
    store.run("UPDATE events SET body = replace(body, 'word 5', 'lie')");
    await packJournal(store, run.taskId);
    expect(findBrokenLink(journalOf(store, run))?.sequence).toBe(6);
  });
});
