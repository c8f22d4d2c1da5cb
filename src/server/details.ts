import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import { readHomeSettings } from "../config/home-settings.ts";
import { readRepositorySettings } from "../config/repository-settings.ts";
import { branchOf, localBranches, locateRepository } from "../git/repository.ts";
import { BelayError } from "../model/error.ts";
import { knownRuntimes } from "../runtimes/discovery.ts";
import { profileOf, shortName } from "../runtimes/registry.ts";
import { lastEntry, toolResults } from "../store/events.ts";
import { runsOf, settingsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { editingRuns } from "../tasks/history.ts";
import { describeChecks } from "../tasks/project-settings.ts";
import { viewTask } from "../tasks/view.ts";
import type { Card, Replies, RepositoryReport, Setup, TaskDetail } from "./replies.ts";

const SHOWN_OUTPUT = 256 * 1024;

export async function detailOf(store: Store, record: TaskRecord): Promise<TaskDetail> {
  const task = await viewTask(store, record, "detailed");
  const { latest } = editingRuns(runsOf(store, task.id));
  const { model, effort } = record.settings;
  const { approvals } = (latest && settingsOf(latest)) ?? record.settings;
  const { checks } = describeChecks(record);
  return {
    ...{ ...task, approvals, model, effort, commands: checks },
    plan: (latest && lastEntry(store, latest.id, ["plan.updated"])?.payload.entries) ?? [],
    operations: latest?.manifest?.runtime.operations ?? null,
  };
}

export function toolCallOf(store: Store, runId: string, toolCallId: string): Replies["GET /tasks/{task}/tool-call"] {
  const call: Replies["GET /tasks/{task}/tool-call"] = { output: "", diffs: [] };
  for (const { kind, payload } of toolResults(store, runId, toolCallId)) {
    if (kind === "tool.diff") call.diffs = payload.diffs;
    else call.output = call.output.slice(0, payload.offset) + payload.text;
  }
  return call.output.length > SHOWN_OUTPUT ? { ...call, output: `…${call.output.slice(-SHOWN_OUTPUT)}` } : call;
}

/** `here` is the repository that the board was started in. */
export function setupOf(store: Store, cards: Card[], here: string | undefined): Setup {
  const home = readHomeSettings(store.home);
  const runtimes = knownRuntimes(home).map(({ profile: { id }, executable }) => ({
    id,
    name: shortName(id),
    installed: executable !== null,
  }));
  return {
    repositories: [
      ...new Set([here ?? [], cards.flatMap(({ kind, repository }) => (kind === "task" ? repository : []))].flat()),
    ],
    runtimes,
    cluster: home.cluster.temporal !== undefined,
    defaults: {
      runtime: home.defaultRuntime === undefined ? null : profileOf(home.defaultRuntime).id,
      approvals: home.approvals ?? null,
      sandbox: home.sandbox.mode,
    },
  };
}

export async function reportRepository(written: string): Promise<RepositoryReport> {
  const { repository, checkout } = await locateRepository(folderOf(written));
  const [branch, branches] = await Promise.all([branchOf(checkout), localBranches(checkout)]);
  return { path: checkout.path, branch, branches, checks: Object.keys(readRepositorySettings(repository.path).checks) };
}

/** A browser has no current folder for a relative path to start from. */
export function folderOf(written: string): string {
  const path = written.trim().replace(/^~(?=\/|$)/, homedir);
  if (isAbsolute(path)) return path;
  throw new BelayError("usage", `"${written}" is not a full path.`, "start it with / or ~/.");
}
