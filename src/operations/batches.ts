import * as z from "zod";
import type { Batch, BatchDraft } from "../model/batch.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { getBatch, listBatches } from "../store/batches.ts";
import type { Store } from "../store/store.ts";
import { reportOn, viewBatch } from "../workflows/batch/view.ts";
import { agent, attachments, cwd, id, name, newTask, option, prompt, sandbox } from "./fields.ts";
import { guarded } from "./input.ts";
import { operation } from "./operation.ts";

export const batch = operation({
  summary: "Run a batch: a graph of tasks that are checked, reviewed and delivered with nobody there",
  input: {
    text: z.string().describe("What the batch's file holds."),
    file: name.optional().describe("The file's name, for messages."),
    cwd,
    add: option(id, "batch", "add the file's tasks to that batch"),
    base: newTask.base,
    remote: newTask.remote,
    sandbox,
  },
  right: "work",
  route: "POST /batches",
  once: true,
  run: async (input, store): Promise<Batch> =>
    report(store, await (await import("../workflows/batch/start.ts")).startBatch(store, input)),
});

export const batches = operation({
  summary: "List the batches, newest first",
  input: {},
  right: "read",
  scoped: true,
  route: "GET /batches",
  run: ({ scope }, store): Batch[] =>
    listBatches(store)
      .filter(({ repository }) => scope?.includes(repository) ?? true)
      .map((each) => viewBatch(store, each)),
});

export const showBatch = operation({
  summary: "Report on a batch",
  input: { batch: id },
  right: "read",
  route: "GET /batches/{batch}",
  run: (input, store): Promise<Batch> => reportOn(store, getBatch(store, input.batch)),
});

export const stopBatch = operation({
  summary: "Stop a batch's live runs, and start no more",
  input: { batch: id },
  right: "work",
  passive: true,
  route: "POST /batches/{batch}/stop",
  async run(input, store): Promise<Batch> {
    await (await import("../workflows/batch/stop.ts")).stopBatch(store, getBatch(store, input.batch), input.actor);
    return report(store, input.batch);
  },
});

export const resumeBatch = operation({
  summary: "Go on with a batch, and give each task that stands still another try",
  input: {
    batch: id,
    maxTokens: guarded(option(z.int().positive(), "count", "a new budget of tokens for the whole batch"), "widen"),
    maxCost: guarded(option(z.number().positive(), "amount", "a new budget of cost for the whole batch"), "widen"),
  },
  // It may hold deliveries that a person stopped.
  right: "decide",
  route: "POST /batches/{batch}/resume",
  async run(input, store): Promise<Batch> {
    const due = await (await import("../workflows/batch/stop.ts")).resumeBatch(
      store,
      getBatch(store, input.batch),
      input,
    );
    return report(store, input.batch, due);
  },
});

export const split = operation({
  summary: "Have an agent read the repository, and draft a batch for a goal",
  input: { prompt, cwd, ...agent("the agent to ask"), sandbox, attachments },
  right: "work",
  route: "POST /splits",
  once: true,
  abortable: true,
  run: async (input, store): Promise<BatchDraft> =>
    (await import("../workflows/batch/split.ts")).splitGoal(store, input),
});

async function report(store: Store, reference: string, own?: string[]): Promise<Batch> {
  await schedule(store, own);
  return reportOn(store, getBatch(store, reference));
}
