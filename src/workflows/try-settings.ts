import type { RepositorySettings } from "../config/repository-settings.ts";
import type { Caller } from "../model/actor.ts";
import { toError } from "../model/error.ts";
import type { Blocked } from "../model/sandbox.ts";
import { dispatch } from "../runs/dispatch.ts";
import { entriesOf, readPayloads } from "../store/events.ts";
import { findRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { createTask, discardTask } from "../tasks/create.ts";
import { claimJob } from "../tasks/enqueue.ts";
import { draftTrial } from "../tasks/start.ts";
import { finishAside } from "./aside.ts";

const KEPT_OUTPUT = 2000;
const KINDS = [
  "setup.started",
  "setup.output",
  "setup.finished",
  "check.started",
  "check.output",
  "check.finished",
] as const;

interface TriedCommand {
  command: string;
  exitCode: number | null;
  failure: string | null;
  /** The end of it. */
  output: string;
}

export interface SettingsTrial {
  commands: TriedCommand[];
  blocked: Blocked[];
}

/**
 * Runs a setup and checks on the checkout's last commit, as a task would. What setup downloads is kept for the first
 * task. Null where there is no sandbox, since nobody has agreed to these commands yet.
 */
export async function trySettings(
  store: Store,
  cwd: string,
  proposal: RepositorySettings,
  caller: Caller,
): Promise<SettingsTrial | null> {
  const task = await draftTrial(store, cwd, proposal);
  if (!task.settings.sandbox) return null;
  await createTask(store, task);
  try {
    const claim = claimJob(store, task.id, { purpose: "check", prove: false }, caller.actor);
    await dispatch(store, [claim]);
    await finishAside(store, { id: claim.id, taskId: task.id }, caller);
    caller.signal?.throwIfAborted();
    const { error } = findRun(store, claim.id)?.outcome ?? {};
    if (error && error.code !== "setup-failed") throw toError(error);
    return readTrial(store, claim.id);
  } finally {
    await discardTask(store, task);
  }
}

function readTrial(store: Store, runId: string): SettingsTrial {
  const commands: TriedCommand[] = [];
  const running = new Map<string, { command: string; output: string }>();
  for (const { payload } of entriesOf(store, runId, KINDS)) {
    const name = "name" in payload ? payload.name : "";
    const tried = running.get(name) ?? { command: "", output: "" };
    if ("command" in payload) running.set(name, { command: payload.command, output: "" });
    else if ("text" in payload) tried.output = (tried.output + payload.text).slice(-KEPT_OUTPUT);
    else if ("exitCode" in payload) commands.push({ ...tried, exitCode: payload.exitCode, failure: payload.failure });
  }
  return { commands, blocked: readPayloads(store, runId, "sandbox.blocked") };
}
