import { readHomeSettings } from "../config/home-settings.ts";
import type { Caller } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import { isPlan } from "../model/job.ts";
import type { TaskSettings } from "../model/manifest.ts";
import { givenTo, isGiven } from "../model/manifest.ts";
import type { TaskChange } from "../model/options.ts";
import { isConfined } from "../model/sandbox.ts";
import type { ApprovalPreset, CheckCommand } from "../model/task.ts";
import { amended, refuseSecretsIn } from "../runs/manifest.ts";
import { runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask, updateTask } from "../store/tasks.ts";
import { renameBranch } from "./branch.ts";
import { editingRuns, recordChange, redactorOf } from "./history.ts";
import { requireUsableTitle } from "./prompt.ts";
import { currentSettings } from "./settings.ts";
import { dropHeldBack } from "./unsent.ts";

/** All that can be refused is asked before anything changes. */
export async function changeSettings(store: Store, task: TaskRecord, change: TaskChange & Caller): Promise<void> {
  const { title, branch, approvals, checks, dropUnsent, actor } = change;
  const { id } = task;
  const changed = Object.entries({
    title,
    branch,
    approvals,
    checks,
    "unsent follow-ups": dropUnsent || undefined,
  }).flatMap(([name, value]) => (value === undefined ? [] : name));
  if (changed.length === 0)
    throw new BelayError("usage", "There is nothing to change.", "name a change, such as a title.", {
      option: "title",
    });
  if (title) requireUsableTitle(title, redactorOf(store, id));
  if (approvals) requirePossible(store, task, approvals);
  if (checks)
    refuseSecretsIn(
      task.settings,
      runsOf(store, id).findLast(({ manifest }) => manifest)?.manifest?.launcher.environment,
      checks,
    );
  if (branch) await renameBranch(store, task, branch, actor);
  store.commit(() => {
    if (title) updateTask(store, id, { title, isTitled: 1 });
    if (approvals || checks) takeSettings(store, getTask(store, id), change);
    if (dropUnsent) dropHeldBack(store, id);
    for (const name of changed) if (name !== "branch") recordChange(store, id, `the ${name}`, actor);
  });
}

function requirePossible(store: Store, { settings, remote }: TaskRecord, preset: ApprovalPreset): void {
  const isOffOnPurpose = readHomeSettings(store.home).sandbox.mode === "off" || settings.approvals === "all";
  const lacksSandbox =
    preset === "auto" ? !isConfined(settings.sandbox) : preset === "all" && !settings.sandbox && !isOffOnPurpose;
  if (lacksSandbox && !remote)
    throw new BelayError(
      "sandbox-unavailable",
      `The preset \`${preset}\` needs a sandbox, which this task lacks.`,
      "choose another preset.",
      { option: "approvals" },
    );
}

/** The turns that wait take them too, so that none starts with a preset which the person has withdrawn. */
function takeSettings(store: Store, task: TaskRecord, { approvals, checks }: TaskChange): void {
  const { id, settings: stored, remote } = task;
  const given = { ...givenTo(stored), ...(approvals && { approvals }) };
  const commands = checks && [...new Set(checks.map((command) => command.trim()))];
  const isKept = ({ name, command }: CheckCommand): boolean =>
    !commands || commands.includes(command) || !isGiven({ name, command });
  updateTask(store, id, {
    remote: remote && { ...remote, approvals: approvals ?? remote.approvals },
    settings: {
      ...stored,
      approvals: approvals ?? stored.approvals,
      checks: stored.checks.filter(isKept),
      given: { ...given, ...(commands && { checks: commands }) },
    },
  });
  const now = currentSettings(store, getTask(store, id));
  for (const run of editingRuns(runsOf(store, id)).unsent) {
    const taken = (settings: TaskSettings): TaskSettings => ({
      ...settings,
      given: now.given,
      checks: now.checks,
      [isPlan(run.job) ? "hostApprovals" : "approvals"]: now.approvals,
    });
    updateRun(store, run.id, {
      manifest: run.manifest && amended(run.manifest, { settings: taken(run.manifest.settings) }),
      remote: run.remote && { ...run.remote, settings: taken(run.remote.settings) },
    });
  }
}
