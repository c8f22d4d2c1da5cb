import * as z from "zod";
import { BelayError } from "../model/error.ts";
import type { EventKind, JournalEvent, JournalPage } from "../model/event.ts";
import type { Feed } from "../model/feed.ts";
import { splitBlocks } from "../model/transcript/blocks.ts";
import { isEventKind } from "../model/transcript/remarks.ts";
import { cursorBefore, hasEventsAfter, lastCursor, readEvents, readEventsBefore, saidBefore } from "../store/events.ts";
import { nextRun, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { isAtRest } from "../store/waits.ts";
import { cursor, id } from "./fields.ts";
import { operation } from "./operation.ts";

export const omit = z
  .array(
    z.string().refine(isEventKind, "There is no such kind of event") as z.ZodType as z.ZodType<EventKind, EventKind>,
  )
  .optional()
  .describe("Kinds of event to leave out. In a query, commas part them.");

export const events = operation({
  summary: "Read the journal of one task or of all",
  input: {
    task: id.optional(),
    after: cursor.describe("The cursor to begin after. The default is the present."),
    latest: z.boolean().optional().describe("Begin with the task's live or queued run, or else with its last."),
    omit,
  },
  right: "read",
  route: "GET /events",
  streams: true,
  run({ task, after, latest, omit }, store): Feed<JournalEvent> {
    const taskId = task === undefined ? null : getTask(store, task).id;
    if (latest && !taskId)
      throw new BelayError("usage", "Only a task has a latest run.", "name one.", { option: "task" });
    return {
      after: after ?? store.read(() => (latest && taskId ? latestCursor(store, taskId) : lastCursor(store))),
      read: (from) => readEvents(store, taskId, from, omit).map((data) => ({ cursor: data.cursor, data })),
      isOver: () => taskId !== null && isAtRest(store, taskId),
    };
  },
});

export const eventsBefore = operation({
  summary: "Read the last page of a journal, or the one before a cursor",
  input: { task: id, before: cursor, omit },
  right: "read",
  route: "GET /tasks/{task}/events",
  run({ task, before = Number.MAX_SAFE_INTEGER, omit = [] }, store): JournalPage {
    const page = readEventsBefore(store, getTask(store, task).id, before, omit);
    const text = page.earlier && page.events[0] ? saidBefore(store, page.events[0], omit) : "";
    return { ...page, begun: text === "" ? null : (splitBlocks({ lead: "", text }).at(-1) ?? null) };
  },
});

export const eventsAfter = operation({
  summary: "Read the page of a journal that follows a cursor",
  input: { task: id, after: cursor, omit },
  right: "read",
  route: "GET /tasks/{task}/later-events",
  internal: true,
  run({ task, after = 0, omit }, store): { events: JournalEvent[]; later: boolean } {
    const taskId = getTask(store, task).id;
    const events = readEvents(store, taskId, after, omit);
    const last = events.at(-1);
    return { events, later: last !== undefined && hasEventsAfter(store, taskId, last.cursor, omit) };
  },
});

function latestCursor(store: Store, taskId: string): number {
  const runs = runsOf(store, taskId);
  const from = nextRun(runs) ?? runs.findLast(({ startedAt }) => startedAt !== null);
  return from ? cursorBefore(store, from.id) : 0;
}
