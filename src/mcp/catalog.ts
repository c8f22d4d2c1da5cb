import type { Tool as Listing } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { Tool } from "./tool.ts";
import { getBatch, startBatch, stopBatch } from "./tools/batches.ts";
import { getDiff, getEvidence } from "./tools/evidence.ts";
import { getTask, listTasks, waitForTask } from "./tools/follow.ts";
import { checkTask, deliverTask, reviewTask, runTask, sendToTask, stopTask } from "./tools/work.ts";

export const INSTRUCTIONS = [
  "Belay gives a task to a coding agent in a sandbox and a Git worktree of its own, and then runs the checks itself.",
  "Call run_task, then wait_for_task until it is idle, then get_diff and get_evidence. Runs go on if you leave.",
  "Rely on `checks` and `changes`, which Belay observed. What an agent says is unverified.",
  "Only a person can decide a task's requests, so tell the user when one waits.",
].join("\n");

export const TOOLS = new Map<string, Tool>(
  Object.entries({
    run_task: runTask,
    wait_for_task: waitForTask,
    get_task: getTask,
    list_tasks: listTasks,
    get_diff: getDiff,
    get_evidence: getEvidence,
    send_to_task: sendToTask,
    stop_task: stopTask,
    check_task: checkTask,
    review_task: reviewTask,
    deliver_task: deliverTask,
    start_batch: startBatch,
    get_batch: getBatch,
    stop_batch: stopBatch,
  }),
);

/** Leaving delivery out only spares a model the refusal. The core is what refuses it. */
export function listTools(mayDeliver: boolean): Listing[] {
  return [...TOOLS]
    .filter(([, tool]) => mayDeliver || tool !== deliverTask)
    .map(([name, { title, description, input, output, annotations }]) => ({
      name,
      title,
      description,
      inputSchema: toJsonSchema(z.strictObject(input), "input"),
      outputSchema: toJsonSchema(output, "output"),
      annotations,
    }));
}

/** It names no dialect, since clients know different ones, and these schemas mean the same in each. */
function toJsonSchema(schema: z.ZodObject, io: "input" | "output"): Listing["inputSchema"] {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io });
  return rest as Listing["inputSchema"];
}
