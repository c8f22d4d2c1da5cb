// The views that only the board's pages need.

import { readHomeSettings } from "../config/home-settings.ts";
import { readRepositorySettings } from "../config/repository-settings.ts";
import { ignore } from "../diagnostics/log.ts";
import { branchOf, localBranches, locateRepository } from "../git/repository.ts";
import type { RepositoryReport, Setup, TaskDetail, ToolResults } from "../model/board.ts";
import { BelayError } from "../model/error.ts";
import { isPlan } from "../model/job.ts";
import { givenTo } from "../model/manifest.ts";
import { knownRuntimes } from "../runtimes/discovery.ts";
import { profileOf, shortName } from "../runtimes/registry.ts";
import { lastEntry, toolResults } from "../store/events.ts";
import { findRun, runsOf, settingsOf, turnOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { currentCards } from "./cards.ts";
import { carriedBy, editingRuns } from "./history.ts";
import { describeChecks } from "./project-settings.ts";
import { viewTask } from "./view.ts";

const SHOWN_OUTPUT = 256 * 1024;

export async function viewDetail(store: Store, record: TaskRecord): Promise<TaskDetail> {
  const task = await viewTask(store, record, "detailed");
  const { latest, unsent } = editingRuns(runsOf(store, task.id));
  const given = givenTo(record.settings);
  return {
    ...task,
    approvals: given.approvals ?? ((latest && !isPlan(latest.job) && settingsOf(latest)) || record.settings).approvals,
    ownChecks: given.checks ?? [],
    isSandboxed: record.remote ? record.remote.sandbox !== "off" : record.settings.sandbox !== null,
    limits: { ...record.settings.budget, fix: record.settings.fix },
    branchName: record.branch,
    sentComments: carriedBy(runsOf(store, task.id)).comments,
    diffedRun: record.diffedRun,
    messages: unsent.map((run) => ({
      id: run.id,
      prompt: run.prompt ?? "",
      attachments: turnOf(run)?.attachments ?? [],
      plan: isPlan(run.job),
      isQueued: run.endedAt === null,
    })),
    model: record.settings.model,
    effort: record.settings.effort,
    commands: describeChecks(record).checks,
    plan: (latest && lastEntry(store, latest.id, ["plan.updated"])?.payload.entries) ?? [],
    operations: latest?.manifest?.runtime.operations ?? null,
  };
}

export function viewToolCall(store: Store, task: TaskRecord, runId: string, toolCallId: string): ToolResults {
  if (findRun(store, runId)?.taskId !== task.id)
    throw new BelayError("unknown-run", `Task ${task.id} has no run "${runId}".`, "look at its runs.");
  const call: ToolResults = { output: "", diffs: [] };
  for (const { kind, payload } of toolResults(store, runId, toolCallId)) {
    if (kind === "tool.diff") call.diffs = payload.diffs;
    else call.output = call.output.slice(0, payload.offset) + payload.text;
  }
  return call.output.length > SHOWN_OUTPUT ? { ...call, output: `…${call.output.slice(-SHOWN_OUTPUT)}` } : call;
}

export async function viewSetup(store: Store): Promise<Setup> {
  const home = readHomeSettings(store.home);
  const here = await locateRepository(process.cwd()).catch(ignore("a board need not start in a repository"));
  const used = currentCards(store).cards.flatMap(({ kind, repository }) => (kind === "task" ? repository : []));
  return {
    repositories: [...new Set([here?.checkout.path ?? [], used].flat())],
    runtimes: knownRuntimes(home).map(({ profile: { id }, executable }) => ({
      id,
      name: shortName(id),
      installed: executable !== null,
    })),
    cluster: home.cluster.temporal !== undefined,
    defaults: {
      runtime: home.defaultRuntime === undefined ? null : profileOf(home.defaultRuntime).id,
      approvals: home.approvals ?? null,
      sandbox: home.sandbox.mode,
    },
  };
}

export async function reportRepository(folder: string): Promise<RepositoryReport> {
  const { repository, checkout } = await locateRepository(folder);
  const [branch, branches] = await Promise.all([branchOf(checkout), localBranches(checkout)]);
  return { path: checkout.path, branch, branches, checks: Object.keys(readRepositorySettings(repository.path).checks) };
}
