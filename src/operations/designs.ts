import * as z from "zod";
import type { Design } from "../model/design.ts";
import { schedule } from "../scheduler/scheduler.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask, tasksOfKind } from "../store/tasks.ts";
import { exportToFolder, exportToZip } from "../workflows/design/export.ts";
import { getRevision } from "../workflows/design/revisions.ts";
import { openCanvas, startDesign } from "../workflows/design/start.ts";
import { viewDesign } from "../workflows/design/view.ts";
import { rewindTask } from "../workflows/restore.ts";
import { agent, approvals, attachments, id, name, prompt, sandbox } from "./fields.ts";
import { lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const design = operation({
  summary: "Have an agent make a web page, and check it in a browser",
  input: { prompt, ...agent("the agent to use"), approvals, sandbox, attachments },
  right: "work",
  route: "POST /designs",
  once: true,
  run: async (input, store): Promise<Design> => viewDesign(store, getTask(store, await startDesign(store, input))),
});

export const designs = operation({
  summary: "List designs, newest first. What sends to, stops and removes a task takes their ids too",
  input: {},
  right: "read",
  route: "GET /designs",
  run: (_, store): Design[] => tasksOfKind(store, "design").map((each) => viewDesign(store, each)),
});

export const showDesign = operation({
  summary: "Show a design with its revisions",
  input: { design: id },
  right: "read",
  route: "GET /designs/{design}",
  run: async (input, store): Promise<Design> => viewDesign(store, await findDesign(store, input)),
});

export const serveDesign = operation({
  summary: "Serve the design's canvas, if it is not served",
  input: { design: id },
  right: "work",
  route: "POST /designs/{design}/canvas",
  async run(input, store): Promise<Design> {
    const found = await findDesign(store, input);
    await openCanvas(store, found, input.actor);
    return viewDesign(store, found);
  },
});

export const restoreDesign = operation({
  summary: "Make an earlier revision the newest",
  input: { design: id, revision: z.int() },
  right: "work",
  route: "POST /designs/{design}/restore",
  once: true,
  async run(input, store): Promise<Design> {
    const found = await findDesign(store, input);
    await rewindTask(store, found, getRevision(store, found.id, input.revision).runId, input.actor);
    await schedule(store);
    return viewDesign(store, found);
  },
});

export const zipDesign = operation({
  summary: "Export a revision's files as a ZIP archive, in Base64",
  input: { design: id, revision: z.int() },
  right: "read",
  route: "GET /designs/{design}/export",
  run: async (input, store): Promise<{ zip: string }> => ({
    zip: (await exportToZip(store, await findDesign(store, input), input.revision)).toString("base64"),
  }),
});

export const exportDesign = operation({
  summary: "Write a revision, by default the newest, into a new or empty folder",
  input: { design: id, folder: name, revision: z.int().optional() },
  right: "administer",
  run: async (input, store): Promise<void> =>
    exportToFolder(store, await findDesign(store, input), input.folder, input.revision),
});

function findDesign(store: Store, input: { design: string }): Promise<TaskRecord> {
  return lookUp(store, input.design, ["design"]);
}
