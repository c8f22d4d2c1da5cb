import { newId } from "../model/id.ts";
import type { LaunchManifest, SessionOperation } from "../model/manifest.ts";
import { compileLaunchManifest, type Probed } from "../runs/manifest.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { holdInput } from "../store/held.ts";
import { insertRun, type NewRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { type TaskRecord, worktreePath } from "../store/tasks.ts";
import { requireUsablePrompt } from "./prompt.ts";

export interface TurnRequest {
  prompt: string;
  session: SessionOperation;
  resent?: boolean;
}

/** A run that is compiled and not yet stored, with the prompt as the person wrote it. */
export interface PlannedTurn {
  run: NewRun & { manifest: LaunchManifest };
  exactPrompt: string;
}

export function planTurn(store: Store, task: TaskRecord, probed: Probed, request: TurnRequest): PlannedTurn {
  const { prompt: exactPrompt, session, resent = false } = request;
  requireUsablePrompt(exactPrompt);
  const prompt = redactorFor(probed.launcher.environment).text(exactPrompt);
  const runId = newId(12);
  const manifest = compileLaunchManifest({
    ...probed,
    task,
    worktree: worktreePath(store, task.id),
    runId,
    prompt,
    session,
    resent,
  });
  const promptIsExact = prompt === exactPrompt ? 1 : 0;
  return { run: { id: runId, taskId: task.id, purpose: "edit", prompt, promptIsExact, manifest }, exactPrompt };
}

/** Call it inside a transaction. */
export function enqueueTurn(store: Store, { run, exactPrompt }: PlannedTurn): void {
  insertRun(store, run);
  holdInput(store, run, exactPrompt);
}
