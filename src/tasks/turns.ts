import { readHomeSettings } from "../config/home-settings.ts";
import { newId } from "../model/id.ts";
import type { Job } from "../model/job.ts";
import type { LaunchManifest, SessionOperation } from "../model/manifest.ts";
import { admissionOf } from "../runs/admission.ts";
import { compileLaunchManifest, type Probed } from "../runs/manifest.ts";
import { requireDesign } from "../runtimes/design.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { storeAttachment } from "../store/attachments.ts";
import { type HeldInput, holdInput } from "../store/held.ts";
import { insertRun, type NewRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { agentFolders, type TaskRecord, worktreePath } from "../store/tasks.ts";
import { locateServers } from "../tools/catalog.ts";
import type { Attached } from "./attachments.ts";
import { requireUsablePrompt } from "./prompt.ts";

export interface TurnRequest {
  prompt: string;
  attached?: Attached[];
  session: SessionOperation;
  /** The default is an editing turn that a person asked for. */
  job?: Job;
  resent?: boolean;
  steer?: boolean;
  /** Secrets in the prompt that another process found. */
  secrets?: string[];
}

/** A run that is compiled and not yet stored, with its input as the person gave it. */
export interface PlannedTurn {
  run: NewRun & { manifest: LaunchManifest };
  input: HeldInput;
  attached: Attached[];
}

export function planTurn(store: Store, task: TaskRecord, probed: Probed, request: TurnRequest): PlannedTurn {
  const { prompt: text, attached = [], session, resent = false, steer = false, secrets = [] } = request;
  requireUsablePrompt(text);
  const redactor = redactorFor(probed.launcher.environment);
  redactor.learn(secrets);
  const prompt = redactor.text(text);
  const runId = newId(12);
  const attachments = attached.map(({ attachment }) => ({
    ...attachment,
    name: redactor.finds(attachment.name) ? "attachment" : attachment.name,
  }));
  const worktree = worktreePath(store, task.id);
  // Read for each run, so that a tool that is denied today is denied to the tasks of yesterday.
  const home = readHomeSettings(store.home);
  const { readOnly } = probed.launcher;
  if (task.kind === "design") requireDesign(home, probed.runtime, task.settings.model);
  const toolServers = readOnly || task.kind === "design" ? [] : locateServers(home, agentFolders(store, task));
  const manifest = compileLaunchManifest({
    ...probed,
    home: store.home,
    task: readOnly ? { ...task, settings: { ...task.settings, approvals: "deny" } } : task,
    worktree,
    runId,
    prompt,
    attachments,
    session,
    resent,
    toolServers,
  });
  return {
    run: {
      id: runId,
      taskId: task.id,
      job: request.job ?? { purpose: "edit", fix: 0 },
      admission: admissionOf(manifest, home.maxConcurrentRuns),
      prompt,
      promptIsExact: prompt === text ? 1 : 0,
      manifest,
      steer: steer ? "wanted" : null,
    },
    input: { text, secrets: redactor.valuesIn(text) },
    attached,
  };
}

/** Call it inside a transaction. */
export function enqueueTurn(store: Store, { run, input, attached }: PlannedTurn): void {
  insertRun(store, run);
  holdInput(store, run, input);
  for (const { content } of attached) storeAttachment(store, run.taskId, content);
}
