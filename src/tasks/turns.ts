import { readHomeSettings } from "../config/home-settings.ts";
import { includedSecrets } from "../layers/included.ts";
import type { Actor } from "../model/actor.ts";
import { newId } from "../model/id.ts";
import type { Work } from "../model/job.ts";
import { isPlan } from "../model/job.ts";
import type { SessionOperation, TaskSettings } from "../model/manifest.ts";
import { TASK_KINDS } from "../model/task-kinds.ts";
import { admissionOf } from "../runs/admission.ts";
import { compileLaunchManifest, type LaunchRequest, type Probed, refuseSecretsIn } from "../runs/manifest.ts";
import { requireDesign } from "../runtimes/design.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { agentFolders, worktreePath } from "../store/paths.ts";
import type { NewRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { locateServers } from "../tools/catalog.ts";
import { requireWithinSettings } from "./agent-limits.ts";
import type { Attached } from "./attachments.ts";
import { listAttachments } from "./attachments.ts";
import type { PlannedRun } from "./enqueue.ts";
import { requireUsablePrompt } from "./prompt.ts";
import type { RemoteRuntime } from "./remote-runtime.ts";
import type { ChosenRuntime } from "./runtime-of.ts";
import { currentSettings } from "./settings.ts";

export interface TurnRequest {
  prompt: string;
  attached?: Attached[];
  session: SessionOperation;
  /** The default is an editing turn. */
  job?: Work;
  actor: Actor;
  resent?: boolean;
  steer?: boolean;
  /** Secrets in the prompt that another process found. */
  secrets?: string[];
}

type Launch = Pick<LaunchRequest, "runId" | "prompt" | "attachments" | "session" | "resent"> & { task: TaskRecord };
type Placed = Pick<NewRun, "admission" | "manifest" | "remote">;

export function planTurn(store: Store, task: TaskRecord, chosen: ChosenRuntime, request: TurnRequest): PlannedRun {
  const { prompt: text, attached = [], session, resent = false, steer = false, secrets = [] } = request;
  const { environment, readOnly } = chosen.launcher;
  requireUsablePrompt(text);
  requireWithinSettings(store, task, request.actor);
  const redactor = redactorFor(environment);
  redactor.learn([...secrets, ...(task.worktree ? includedSecrets(task.worktree) : [])]);
  const settings = currentSettings(store, task);
  const launch: Launch = {
    task: { ...task, settings: readOnly ? readOnlySettings(settings, request.job) : settings },
    runId: newId(12),
    prompt: redactor.text(text),
    attachments: listAttachments(attached, redactor),
    session,
    resent,
  };
  return {
    run: {
      ...("isRemote" in chosen ? forWorker(chosen, launch) : forThisMachine(store, chosen, launch)),
      id: launch.runId,
      taskId: task.id,
      job: { ...(request.job ?? { purpose: "edit", fix: 0 }), actor: request.actor },
      prompt: launch.prompt,
      promptIsExact: launch.prompt === text ? 1 : 0,
      steer: steer ? "wanted" : null,
    },
    input: { text, secrets: redactor.valuesIn(text) },
    attached,
  };
}

/** The mode that was chosen for the author may be one that never asks. */
function readOnlySettings(
  { controls: { mode: _authors, ...controls }, ...settings }: TaskSettings,
  job: Work | undefined,
): TaskSettings {
  return { ...settings, controls, approvals: "deny", ...(isPlan(job) && { hostApprovals: settings.approvals }) };
}

function forThisMachine(store: Store, probed: Probed, launch: Launch): Placed {
  const { task } = launch;
  // Read for each run, so that a tool that is denied today is denied to the tasks of yesterday.
  const home = readHomeSettings(store.home);
  if (task.kind === "design") requireDesign(home, probed.runtime, task.settings.model);
  const hasTools = !probed.launcher.readOnly && TASK_KINDS[task.kind].hasToolServers;
  const manifest = compileLaunchManifest({
    ...probed,
    ...launch,
    home: store.home,
    worktree: task.worktree?.path ?? worktreePath(store, task.id),
    forkedIn: task.forkedFrom?.directory,
    toolServers: hasTools ? locateServers(home, agentFolders(store, task)) : [],
  });
  return { manifest, admission: admissionOf(manifest, home.maxConcurrentRuns) };
}

function forWorker({ launcher }: RemoteRuntime, { task: { settings }, attachments, session, resent }: Launch): Placed {
  const { runtime, readOnly, environment } = launcher;
  refuseSecretsIn(settings, environment);
  return { manifest: null, admission: null, remote: { runtime, readOnly, settings, attachments, session, resent } };
}
