import { readHomeSettings } from "../config/home-settings.ts";
import { includedSecrets } from "../layers/included.ts";
import { newId } from "../model/id.ts";
import type { Job } from "../model/job.ts";
import type { SessionOperation, TaskSettings } from "../model/manifest.ts";
import { admissionOf } from "../runs/admission.ts";
import { compileLaunchManifest, type LaunchRequest, type Probed, refuseSecretsIn } from "../runs/manifest.ts";
import { requireDesign } from "../runtimes/design.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { storeAttachment } from "../store/attachments.ts";
import { type HeldInput, holdInput } from "../store/held.ts";
import { agentFolders, worktreePath } from "../store/paths.ts";
import { insertRun, type NewRun, nudgeSupervisor } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { locateServers } from "../tools/catalog.ts";
import type { Attached } from "./attachments.ts";
import type { Pooled } from "./pool.ts";
import { requireUsablePrompt } from "./prompt.ts";
import type { Performer } from "./runtime-of.ts";
import { currentSettings } from "./settings.ts";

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
  run: NewRun;
  input: HeldInput;
  attached: Attached[];
}

type Launch = Pick<LaunchRequest, "runId" | "prompt" | "attachments" | "session" | "resent"> & { task: TaskRecord };
type Placed = Pick<NewRun, "admission" | "manifest" | "remote">;

export function planTurn(store: Store, task: TaskRecord, performer: Performer, request: TurnRequest): PlannedTurn {
  const { prompt: text, attached = [], session, resent = false, steer = false, secrets = [] } = request;
  const { environment, readOnly } = performer.launcher;
  requireUsablePrompt(text);
  const redactor = redactorFor(environment);
  redactor.learn([...secrets, ...(task.worktree ? includedSecrets(task.worktree) : [])]);
  const settings = currentSettings(store, task);
  const launch: Launch = {
    task: { ...task, settings: readOnly ? readOnlySettings(settings) : settings },
    runId: newId(12),
    prompt: redactor.text(text),
    attachments: attached.map(({ attachment }) => ({
      ...attachment,
      name: redactor.finds(attachment.name) ? "attachment" : attachment.name,
    })),
    session,
    resent,
  };
  return {
    run: {
      ...("pooled" in performer ? forWorker(performer, launch) : forThisMachine(store, performer, launch)),
      id: launch.runId,
      taskId: task.id,
      job: request.job ?? { purpose: "edit", fix: 0 },
      prompt: launch.prompt,
      promptIsExact: launch.prompt === text ? 1 : 0,
      steer: steer ? "wanted" : null,
    },
    input: { text, secrets: redactor.valuesIn(text) },
    attached,
  };
}

/** The mode that was chosen for the author may be one that never asks. */
function readOnlySettings({ controls: { mode: _authors, ...controls }, ...settings }: TaskSettings): TaskSettings {
  return { ...settings, controls, approvals: "deny" };
}

function forThisMachine(store: Store, probed: Probed, launch: Launch): Placed {
  const { task } = launch;
  // Read for each run, so that a tool that is denied today is denied to the tasks of yesterday.
  const home = readHomeSettings(store.home);
  if (task.kind === "design") requireDesign(home, probed.runtime, task.settings.model);
  const hasTools = !probed.launcher.readOnly && task.kind !== "design";
  const manifest = compileLaunchManifest({
    ...{ ...probed, ...launch, home: store.home, worktree: task.worktree?.path ?? worktreePath(store, task.id) },
    forkedIn: task.forkedFrom?.directory,
    toolServers: hasTools ? locateServers(home, agentFolders(store, task)) : [],
  });
  return { manifest, admission: admissionOf(manifest, home.maxConcurrentRuns) };
}

function forWorker({ launcher }: Pooled, { task: { settings }, attachments, session, resent }: Launch): Placed {
  const { runtime, readOnly, environment } = launcher;
  refuseSecretsIn(settings, environment);
  return { manifest: null, admission: null, remote: { runtime, readOnly, settings, attachments, session, resent } };
}

/** Call it inside a transaction. */
export function enqueueTurn(store: Store, { run, input, attached }: PlannedTurn): void {
  insertRun(store, run);
  holdInput(store, run, input);
  if (run.steer) nudgeSupervisor(store, run.taskId);
  for (const { content } of attached) storeAttachment(store, run.taskId, content);
}
