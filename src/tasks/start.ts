import { resolve } from "node:path";
import { additionsFor, type HomeSettings, readHomeSettings } from "../config/home-settings.ts";
import { readRepositorySettings } from "../config/repository-settings.ts";
import { branchOf, locateRepository, resolveBase, uncommittedPaths } from "../git/repository.ts";
import { nameSome } from "../model/abridge.ts";
import { BelayError } from "../model/error.ts";
import type { TaskSettings } from "../model/manifest.ts";
import type { RunOptions } from "../model/options.ts";
import { APPROVAL_PRESETS, SANDBOX_MODES } from "../model/task.ts";
import { warnOfIdleBudget } from "../runs/budget.ts";
import { agentPolicy, isConfined, type Probed } from "../runs/manifest.ts";
import { probeUnlessCached } from "../runs/probe-cache.ts";
import type { Standby } from "../runs/standby.ts";
import { chooseRuntime, launcherFor } from "../runtimes/discovery.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { profileOf } from "../runtimes/registry.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { warnOfWithheld } from "../tools/catalog.ts";
import { readAttachments } from "./attachments.ts";
import { addToBacklog, createTask, newTask } from "./create.ts";
import { startAfter } from "./parents.ts";
import { requireUsablePrompt, titleOf } from "./prompt.ts";
import { chooseSandbox, wantedSandbox } from "./sandbox.ts";
import { type PlannedTurn, planTurn } from "./turns.ts";

const NAMED_PATHS = 3;
const MAX_FIXES = 20;

export interface PlannedTask {
  task: TaskRecord;
  turn: PlannedTurn;
}

/** Everything that can refuse a new task. It changes nothing but the probe cache. */
export async function planTask(store: Store, options: RunOptions): Promise<PlannedTask> {
  const attached = readAttachments(options.attachments);
  const { task, probed } = await draftTask(store, options);
  return { task, turn: planTurn(store, task, probed, { prompt: options.prompt, attached, session: "create" }) };
}

/** A task's record, before it has a turn. */
export async function draftTask(
  store: Store,
  options: RunOptions,
  readOnly = false,
): Promise<{ task: TaskRecord; probed: Probed }> {
  requireUsablePrompt(options.prompt);
  const home = readHomeSettings(store.home);
  const { repository, checkout } = await locateRepository(resolve(options.cwd ?? "."));
  const asked = settingsFor(home, repository.path, options);
  const [baseCommit, target, uncommitted] = await Promise.all([
    resolveBase(checkout, options.base),
    branchOf(checkout, options.base),
    uncommittedPaths(checkout),
  ]);
  const start = await startAfter(store, repository, { baseCommit, target, after: options.after ?? [] });
  const runtime = chooseRuntime(home, options.runtime);
  let launcher = launcherFor(runtime, home, asked.env);
  const limitMs = asked.timeouts.startup;
  const mode = oneOf("sandbox", SANDBOX_MODES, options.sandbox ?? home.sandbox.mode);
  const preset = readOnly ? "deny" : (options.approvals ?? home.approvals);
  const approvals = preset && oneOf("approvals", APPROVAL_PRESETS, preset);
  const wanted = wantedSandbox(home, repository.path);
  const policy = agentPolicy({ home: store.home, repository, launcher }, { ...asked, sandbox: wanted });
  const { sandbox, warnings } = await chooseSandbox(store, { mode, approvals, wanted, policy, limitMs });
  const settings = { ...asked, sandbox, approvals: approvals ?? (isConfined(sandbox) ? "edits" : "ask") };
  if (readOnly) launcher = launcherFor(runtime, home, asked.env, { sandboxed: sandbox !== null });
  const probed = await probeUnlessCached(store, launcher, { startupMs: limitMs, signal: options.signal });
  const redactor = redactorFor(launcher.environment);
  const task = newTask(store, {
    title: titleOf(redactor.text(options.prompt)),
    runtime: launcher.runtime,
    repository,
    ...start,
    settings,
    warnings: redactor.data([
      ...warnings,
      ...warnOfWithheld(launcher),
      ...warnOfUncommitted(uncommitted),
      ...warnOfIdleBudget(settings.budget, profileOf(launcher.runtime)),
    ]),
  });
  return { task, probed };
}

export async function startTask(store: Store, options: RunOptions, standby: Standby): Promise<string> {
  const { task, turn } = await planTask(store, options);
  options.signal?.throwIfAborted();
  if (options.backlog) addToBacklog(store, task, turn);
  else await createTask(store, task, turn, standby);
  return task.id;
}

function settingsFor(
  home: HomeSettings,
  repository: string,
  options: RunOptions,
): Omit<TaskSettings, "approvals" | "sandbox"> {
  const { setup = null, checks } = readRepositorySettings(repository);
  const { env, allowHosts } = additionsFor(home, repository);
  const extra = [...new Set(options.checks?.map((command) => command.trim()))];
  if (extra.includes("")) throw new BelayError("usage", "A check's command is empty.", "give --check a shell command.");
  const named = Object.entries(checks).map(([name, command]) => ({ name, command }));
  const added = extra
    .filter((command) => !Object.values(checks).includes(command))
    .map((command) => ({ name: Object.hasOwn(checks, command) ? `${command} (--check)` : command, command }));
  return {
    allowHosts: [...home.sandbox.allowHosts, ...allowHosts],
    model: options.model ?? null,
    effort: options.effort ?? null,
    controls: {},
    budget: {
      tokens: positive("maxTokens", options.maxTokens ?? home.budget.tokens),
      cost: positive("maxCost", options.maxCost ?? home.budget.cost),
    },
    setup,
    checks: [...named, ...added],
    fix: fixLimit(named.length + added.length, options.fix),
    env,
    timeouts: home.timeouts,
  };
}

/** A caller in plain JavaScript can pass anything, and an unknown preset must never act as a lenient one. */
export function oneOf<Word extends string>(name: string, words: readonly Word[], value: Word): Word {
  if (words.includes(value)) return value;
  throw new BelayError("usage", `"${value}" is not a choice for ${name}.`, `use one of: ${words.join(", ")}.`);
}

function positive(name: string, value: number | undefined): number | null {
  if (value === undefined || (Number.isFinite(value) && value > 0)) return value ?? null;
  throw new BelayError("usage", `${name} must be a number above 0.`, "leave it out for no limit.");
}

function fixLimit(checks: number, fix = 0): number {
  if (!Number.isInteger(fix) || fix < 0 || fix > MAX_FIXES)
    throw new BelayError(
      "usage",
      `--fix must be a whole number up to ${MAX_FIXES}.`,
      "each fix is a turn of the agent.",
    );
  if (fix > 0 && checks === 0)
    throw new BelayError("no-checks", "--fix returns failed checks, and there are none.", "add one with --check.");
  return fix;
}

function warnOfUncommitted(paths: string[]): string[] {
  // These two are read from the checkout, committed or not.
  const unseen = paths.filter((path) => !path.startsWith(".belay/") && path !== ".worktreeinclude");
  if (unseen.length === 0) return [];
  return [`The task does not see your uncommitted changes: ${nameSome(unseen, NAMED_PATHS)}.`];
}
