import { join } from "node:path";
import { homeSettingsFile } from "../config/home-settings.ts";
import { BelayError } from "../model/error.ts";
import { secretsInFiles } from "../runtimes/file-secrets.ts";
import { agentFolders, checkoutPath, layersPath, scratchPath, shelvesPath } from "../store/paths.ts";
import { type RunRecord, runsOf, settingsOf, turnOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, isSetUp, type TaskRecord } from "../store/tasks.ts";
import { readMessage, readRecap } from "./message.ts";
import type { Assignment, Conversation } from "./port.ts";
import type { Claim } from "./queue.ts";
import { continuationOf } from "./session.ts";

/** For a run on this machine. */
export function readAssignment(store: Store, claim: Claim): Assignment {
  const task = getTask(store, claim.taskId);
  const runs = runsOf(store, task.id);
  const run = runs.find(({ id }) => id === claim.id);
  const { worktree } = task;
  if (!run || !worktree) throw new Error(`Run ${claim.id} was dispatched without a worktree`);
  const { manifest } = run;
  const settings = settingsOf(run) ?? task.settings;
  const scratch = scratchPath(store, task.id);
  const launch = manifest ?? runs.findLast((other) => other.startedAt && other.job.purpose === "edit")?.manifest;
  // A worker's contract lacks the names that are listed here.
  const { names = [], sensitive = [], withheld } = launch?.launcher.environment ?? {};
  const listed = settings.env;
  return {
    launchDigest: launch?.digest ?? "",
    home: store.home,
    places: {
      scratch,
      checkout: checkoutPath(store, task.id),
      shelves: shelvesPath(store),
      own: layersPath(store, task.id),
    },
    kind: task.kind,
    job: run.job,
    branch: task.branch,
    unmerged: task.unmerged === 1,
    untouched: isUntouched(task, runs),
    isStacked: task.stack !== null,
    usersTree:
      task.parent || task.stack || task.inherited.length > 0 || runs.some(mayHaveWritten) ? undefined : task.startTree,
    runId: claim.id,
    taskId: task.id,
    worktree,
    settings,
    needsSetup: settings.setup !== null && !isSetUp(task, null),
    environment: { names: [...names, ...listed], sensitive, withheld },
    secrets: launch && !task.remote ? secretsInFiles(launch.launcher) : [],
    listing: { names: listed, file: homeSettingsFile(store.home), repository: task.repository.path },
    turn: manifest && {
      ...readConversation(store, task, runs, run),
      manifest,
      scratch: join(scratch, "agent"),
      agentFolders: agentFolders(store, task),
    },
  };
}

export function isUntouched({ startTree, baseCommit, stack }: TaskRecord, runs: RunRecord[]): boolean {
  return startTree === baseCommit && !stack && !runs.some(mayHaveWritten);
}

function mayHaveWritten({ promptSent, job }: RunRecord): boolean {
  return Boolean(promptSent) || job.purpose === "shell";
}

export function readConversation(store: Store, task: TaskRecord, runs: RunRecord[], run: RunRecord): Conversation {
  const edits = run.job.purpose === "edit";
  const session = turnOf(run)?.session;
  const { sessionId = null, cutOff = null, cost = 0 } = (edits && continuationOf(task, runs)) || {};
  if (session !== "create" && sessionId === null) {
    const message = "The session's id held a secret, so Belay did not keep it.";
    throw new BelayError("session-lost", message, "go on in a new session.", { option: "newSession" });
  }
  return {
    message: readMessage(store, run),
    sessionId,
    forkedIn: session === "fork" ? task.forkedFrom?.directory : undefined,
    recap: cutOff && readRecap(store, cutOff, run),
    sessionCost: cost,
    notes: edits ? task.notes : [],
  };
}
