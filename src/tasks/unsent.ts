// The messages that a person wrote and no agent has had. They stay until they are sent, or their writer removes them.

import type { Actor } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import type { AttachmentSource } from "../model/options.ts";
import { step } from "../model/step.ts";
import { amended, describePrompt } from "../runs/manifest.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { MASK } from "../secrets/redactor.ts";
import { storeAttachment } from "../store/attachments.ts";
import { holdInput, readHeldInput } from "../store/held.ts";
import type { RunRecord } from "../store/runs.ts";
import { dropRun, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { attachedTo, listAttachments, readAttachments } from "./attachments.ts";
import { editingRuns, recordChange, redactorOfRuns } from "./history.ts";
import { requireUsablePrompt } from "./prompt.ts";

export interface Rewrite {
  /** The default is to keep the text. */
  prompt?: string | undefined;
  /** To add. */
  attachments?: AttachmentSource[] | undefined;
  /** The digests of those to take away. */
  detach?: string[] | undefined;
}

/** Those that wait for a person, because the run before them did not complete. */
export function heldBack(store: Store, taskId: string): RunRecord[] {
  return editingRuns(runsOf(store, taskId)).unsent.filter(({ endedAt }) => endedAt !== null);
}

/** Removes the follow-ups that were held back. A task's first prompt is none. Call it inside a transaction. */
export function dropHeldBack(store: Store, taskId: string): void {
  for (const run of heldBack(store, taskId)) if (!isFirstPrompt(store, run)) dropRun(store, run);
}

export function dropUnsent(store: Store, taskId: string, runId: string, actor: Actor): void {
  store.commit(() => {
    const run = findUnsent(store, taskId, runId);
    if (isFirstPrompt(store, run))
      throw new BelayError("usage", "That is the task's first prompt.", "edit it, or remove the task.", {
        next: step("rm", taskId),
      });
    dropRun(store, run);
    recordChange(store, taskId, "an unsent follow-up", actor);
  });
}

/** It keeps its place in the queue. Returns its text as it is stored. Call it inside a transaction. */
export function rewriteUnsent(
  store: Store,
  taskId: string,
  runId: string,
  { prompt, attachments, detach = [] }: Rewrite,
): string {
  const run = findUnsent(store, taskId, runId);
  const held = readHeldInput(store, run);
  const text = prompt ?? held.text;
  requireUsablePrompt(text);
  if (prompt?.includes(MASK)) {
    const message = `The prompt holds "${MASK}" in place of a secret, which would mean nothing to the agent.`;
    throw new BelayError("placeholder-in-prompt", message, "write the secret again, or take that part out.");
  }
  const redactor = redactorOfRuns(runsOf(store, taskId), getTask(store, taskId).worktree);
  redactor.learn([...held.secrets, ...redactorFor(run.manifest?.launcher.environment).valuesIn(text)]);
  const kept = attachedTo(store, run).filter(({ attachment }) => !detach.includes(attachment.sha256));
  const attached = readAttachments([
    ...kept.map(({ attachment: { name }, content }) => ({ name, content })),
    ...(attachments ?? []),
  ]);
  const listed = listAttachments(attached, redactor);
  const stored = redactor.text(text);
  for (const { content } of attached) storeAttachment(store, taskId, content);
  updateRun(store, run.id, {
    prompt: stored,
    promptIsExact: stored === text ? 1 : 0,
    manifest: run.manifest && amended(run.manifest, { prompt: describePrompt(stored), attachments: listed }),
    remote: run.remote && { ...run.remote, attachments: listed },
  });
  holdInput(store, run, { text, secrets: redactor.valuesIn(text) });
  return stored;
}

function findUnsent(store: Store, taskId: string, runId: string): RunRecord {
  const run = editingRuns(runsOf(store, taskId)).unsent.find(({ id, steer }) => id === runId && steer !== "taken");
  if (run) return run;
  throw new BelayError("unknown-run", "That message has been sent or removed.", "write a follow-up.", {
    next: step("send", taskId),
  });
}

function isFirstPrompt(store: Store, run: RunRecord): boolean {
  const { latest, unsent } = editingRuns(runsOf(store, run.taskId));
  return !latest && unsent[0]?.id === run.id;
}
