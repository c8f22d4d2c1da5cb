import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { type HomeSettings, openedFor, readHomeSettings } from "../config/home-settings.ts";
import { type RepositorySettings, readRepositorySettings } from "../config/repository-settings.ts";
import { gitLine } from "../git/git.ts";
import {
  branchOf,
  isTasks,
  locateRepository,
  type Repository,
  resolveBase,
  sparsePatterns,
  uncommittedPaths,
} from "../git/repository.ts";
import { isVirtualEnvironment } from "../layers/dependencies.ts";
import { nameSome } from "../model/abridge.ts";
import type { Caller } from "../model/actor.ts";
import { requireRight } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import type { Launcher, LaunchManifest, TaskSettings } from "../model/manifest.ts";
import type { PromptOptions, RunOptions } from "../model/options.ts";
import type { ApprovalPreset, SandboxMode } from "../model/task.ts";
import { count } from "../model/wording.ts";
import { contains, realPath } from "../process/paths.ts";
import { warnOfIdleBudget } from "../runs/budget.ts";
import { findLocalFiles } from "../runs/local-files.ts";
import type { Probed } from "../runs/manifest.ts";
import { probeUnlessCached } from "../runs/probe-cache.ts";
import type { Standby } from "../runs/standby.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { profileOf } from "../runtimes/registry.ts";
import { compilePolicy } from "../sandbox/policy.ts";
import { ownFolders } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { requireConfined } from "./agent-limits.ts";
import { readAttachments } from "./attachments.ts";
import { nameBranch } from "./branch.ts";
import { requireCluster } from "./cluster.ts";
import { addToBacklog, createTask, newTask } from "./create.ts";
import type { PlannedRun } from "./enqueue.ts";
import { withStartFiles } from "./freeze.ts";
import { courseFor } from "./new-course.ts";
import { startAfter } from "./parents.ts";
import { projectOf } from "./project-settings.ts";
import { requireUsablePrompt, requireUsableTitle, titleOf } from "./prompt.ts";
import { type RemoteRuntime, remoteRuntime } from "./remote-runtime.ts";
import { runtimeFor } from "./runtime-of.ts";
import { chooseSandbox, confineAgent, defaultPreset, wantedSandbox } from "./sandbox.ts";
import { planTurn } from "./turns.ts";

const NAMED_PATHS = 3;

export interface TaskOptions extends RunOptions, Caller {
  /** The batch that it is part of. */
  batch?: string;
  /** A task whose files it starts from. */
  filesOf?: string | undefined;
}

type Prompted = RunOptions & PromptOptions & Pick<TaskOptions, "batch">;

export interface PlannedTask {
  task: TaskRecord;
  turn: PlannedRun;
}

/** What a new task takes from the repository and the settings, wherever its agent runs. */
interface TaskBasis {
  home: HomeSettings;
  repository: Repository;
  asked: Omit<TaskSettings, "approvals" | "sandbox">;
  mode: SandboxMode;
  approvals: ApprovalPreset | undefined;
  /** The checkout has uncommitted changes. */
  isDirty: boolean;
  /** Completes the record, with what depends on the runtime. `lent` are the untracked files that its agent will have. */
  toTask(
    chosen: { launcher: Pick<Launcher, "runtime" | "environment"> },
    rest: Pick<TaskRecord, "settings" | "warnings" | "remote">,
    lent?: string[],
  ): TaskRecord;
}

/** Everything that can refuse a new task. It changes nothing but the probe cache. */
export async function planTask(store: Store, options: TaskOptions): Promise<PlannedTask> {
  const { title, plan, actor, signal } = options;
  // Also those of a batch's file.
  if (options.checks?.length) requireRight(actor, "check", "checks");
  const attached = readAttachments(options.attachments);
  const issue =
    options.issue === undefined
      ? undefined
      : await (await import("./issue.ts")).readIssue(store, options.issue, options);
  const prompt = issue?.prompt ?? options.prompt ?? "";
  const { task: draft, probed } = await (options.remote ? draftRemoteTask : draftTask)(store, { ...options, prompt });
  const redactor = redactorFor(probed.launcher.environment);
  requireConfined(draft, actor);
  if (title) requireUsableTitle(title, redactor);
  const titled = {
    ...draft,
    ...(issue && { issue: issue.link, title: titleOf(redactor.text(issue.title)) }),
    ...(title && { title, isTitled: 1 as const }),
  };
  const course = await courseFor(store, titled, options);
  const task = {
    ...titled,
    course,
    batch: options.batch ?? null,
    branch: await nameBranch(store, titled, options.branch),
  };
  const chosen = plan ? await runtimeFor(store, task, "create", signal, { readOnly: true }) : probed;
  const outsiders = issue?.outsiders[0] ? redactor.data(issue.outsiders) : undefined;
  const job = { purpose: "edit", fix: 0, plan: plan || undefined, outsiders } as const;
  return { task, turn: planTurn(store, task, chosen, { prompt, attached, session: "create", job, actor }) };
}

/** What `startTask` would launch. */
export async function planLaunch(store: Store, options: TaskOptions): Promise<LaunchManifest> {
  const { manifest } = (await planTask(store, options)).turn.run;
  if (manifest) return manifest;
  const message = "A remote run has no launch manifest until a worker takes it.";
  throw new BelayError("usage", message, "start the run, and find the manifest in the event `run.placed`.");
}

/** A task's record, before it has a turn. */
export async function draftTask(
  store: Store,
  options: Prompted,
  readOnly = false,
): Promise<{ task: TaskRecord; probed: Probed }> {
  const { toTask, ...basis } = await readTaskBasis(store, options);
  const wanted = wantedSandbox(basis.home, basis.repository.path);
  const { launcher, settings, warnings } = await confineAgent(store, {
    ...basis,
    wanted,
    readOnly,
    runtime: options.runtime,
  });
  const probed = await probeUnlessCached(store, launcher, {
    startupMs: settings.timeouts.startup,
    signal: options.signal,
  });
  const lent = basis.isDirty ? await findLocalFiles(basis.repository, profileOf(launcher.runtime)) : [];
  return { task: toTask(probed, { settings, warnings, remote: null }, lent), probed };
}

/** Its `settings.sandbox` is for what still runs on this machine, such as commit hooks. Each worker makes its own. */
async function draftRemoteTask(store: Store, options: Prompted): Promise<{ task: TaskRecord; probed: RemoteRuntime }> {
  requireCluster(store);
  const { home, repository, asked, mode, approvals, toTask } = await readTaskBasis(store, options);
  const probed = remoteRuntime(store, home, { name: options.runtime, readOnly: false, listed: asked.env });
  const sandbox = await sandboxWithoutAgent(store, { home, repository, asked, mode });
  const left = (name: string, warning: string): string[] => (existsSync(join(repository.path, name)) ? [warning] : []);
  const task = toTask(probed, {
    settings: { ...asked, sandbox, approvals: approvals ?? defaultPreset(sandbox) },
    remote: { sandbox: mode, network: home.sandbox.network, approvals: approvals ?? null },
    warnings: [
      ...(sandbox || mode === "off"
        ? []
        : ["This machine has no sandbox, so checks and hooks that run here have your rights."]),
      ...left(".worktreeinclude", "The ignored files of .worktreeinclude are not sent to workers."),
    ],
  });
  return { task, probed };
}

/** A record for trying a repository's settings before they are written. It has no agent, and nobody is asked. */
export async function draftTrial(store: Store, cwd: string, project: RepositorySettings): Promise<TaskRecord> {
  const title = "Try the settings";
  const { home, repository, asked, mode, toTask } = await readTaskBasis(store, { prompt: title, cwd });
  const sandbox = await sandboxWithoutAgent(store, { home, repository, asked, mode });
  const settings = {
    ...asked,
    ...projectOf(project, []),
    sandbox,
    approvals: "deny" as const,
    given: { approvals: "deny" as const },
  };
  const launcher = { runtime: "", environment: { id: "", names: [], sensitive: [] } };
  return { ...toTask({ launcher }, { settings, warnings: [], remote: null }), kind: "trial" };
}

async function sandboxWithoutAgent(
  store: Store,
  { home, repository, asked, mode }: Pick<TaskBasis, "home" | "repository" | "asked" | "mode">,
): Promise<TaskSettings["sandbox"]> {
  const wanted = wantedSandbox(home, repository.path);
  const policy = compilePolicy({
    own: ownFolders(store.home),
    repository,
    settings: wanted,
    allowHosts: asked.allowHosts,
  });
  const limitMs = asked.timeouts.startup;
  return (await chooseSandbox(store, { mode, approvals: undefined, wanted, policy, limitMs })).sandbox;
}

async function readTaskBasis(store: Store, options: Prompted): Promise<TaskBasis> {
  requireUsablePrompt(options.prompt);
  if (options.withChanges && (options.base || options.after?.length))
    throw new BelayError(
      "usage",
      "Uncommitted work is on top of your checkout's commit, so the task must start from that.",
      "name no other base, and no task to wait for.",
      { option: "withChanges" },
    );
  const home = readHomeSettings(store.home);
  const cwd = resolve(options.cwd ?? ".");
  const location = await locateRepository(cwd);
  const { checkout } = location;
  // Setup would take an agent's files for the user's own, and run them with the registries' credentials.
  if (options.withChanges && isTasks(checkout))
    throw new BelayError(
      "usage",
      "This is a task's worktree, so the uncommitted work is that task's.",
      "fork that task.",
      { option: "withChanges" },
    );
  const sparse = await sparsePatterns(checkout);
  const repository = { ...location.repository, ...(sparse && { sparse }) };
  const asked = settingsFor(home, repository.path, options);
  const branch = branchOf(checkout, options.base);
  const [baseCommit, target, behind, uncommitted] = await Promise.all([
    resolveBase(location, options.base),
    branch,
    branch.then((name) => (name && !options.base && !options.after?.length ? warnOfBehind(repository, name) : [])),
    // The task is given a copy of a virtual environment.
    checkout.path === repository.gitDir
      ? []
      : uncommittedPaths(checkout).then((paths) =>
          paths.filter((path) => !isVirtualEnvironment(join(checkout.path, path))),
        ),
  ]);
  const start = await startAfter(store, repository, { baseCommit, target, after: options.after ?? [] });
  const folder = checkout.gitDir ? relative(checkout.path, realPath(cwd) ?? cwd) : "";
  return {
    home,
    repository,
    asked,
    isDirty: uncommitted.length > 0,
    mode: options.sandbox ?? home.sandbox.mode,
    approvals: options.approvals ?? home.approvals,
    toTask({ launcher: { runtime, environment } }, { warnings, ...rest }, lent = []) {
      const redactor = redactorFor(environment);
      const idle = warnOfIdleBudget(asked.budget, profileOf(runtime));
      return newTask(store, {
        runtime,
        repository,
        ...start,
        ...rest,
        title: titleOf(redactor.text(options.prompt)),
        warnings: redactor.data([
          ...warnings,
          ...(options.withChanges ? [] : warnOfUncommitted(uncommitted, lent)),
          ...behind,
          ...warnOfFolder(folder),
          ...idle,
        ]),
        notes: folder ? redactor.data([`The user asked this from the folder ${folder}.`]) : [],
      });
    },
  };
}

export async function startTask(store: Store, options: TaskOptions, standby?: Standby): Promise<string> {
  const { task, turn } = await withStartFiles(store, await planTask(store, options), options);
  options.signal?.throwIfAborted();
  if (options.backlog) addToBacklog(store, task, turn);
  else await createTask(store, task, turn, standby);
  return task.id;
}

function settingsFor(
  home: HomeSettings,
  repository: string,
  options: Prompted,
): Omit<TaskSettings, "approvals" | "sandbox"> {
  const { env, allowHosts } = openedFor(home, repository);
  const extra = [...new Set(options.checks?.map((command) => command.trim()))];
  const project = projectOf(readRepositorySettings(repository), extra);
  if (options.fix && project.checks.length === 0 && !options.review && !options.deliver && !options.batch)
    throw new BelayError("no-checks", "Fixing returns failed checks, and there are none.", "add one.", {
      option: "checks",
    });
  return {
    allowHosts,
    model: options.model ?? null,
    effort: options.effort ?? null,
    controls: {},
    budget: {
      tokens: options.maxTokens ?? home.budget.tokens ?? null,
      cost: options.maxCost ?? home.budget.cost ?? null,
    },
    ...project,
    fix: options.fix ?? 0,
    env,
    timeouts: home.timeouts,
    limits: home.limits,
    given: { approvals: options.approvals, checks: extra, tokens: options.maxTokens, cost: options.maxCost },
  };
}

function warnOfUncommitted(paths: string[], lent: string[]): string[] {
  // Git names a folder that is wholly untracked with a slash at its end.
  const isLent = (path: string): boolean => lent.some((file) => contains(path.replace(/\/$/, ""), file));
  // These two are read from the checkout, committed or not.
  const unseen = paths.filter((path) => !path.startsWith(".belay/") && path !== ".worktreeinclude" && !isLent(path));
  if (unseen.length === 0) return [];
  return [`The task does not see your uncommitted changes: ${nameSome(unseen, NAMED_PATHS)}.`];
}

function warnOfFolder(folder: string): string[] {
  return folder
    ? [`The agent and the checks start at the top of the repository. The agent is told that you asked from ${folder}.`]
    : [];
}

async function warnOfBehind(repository: Repository, branch: string): Promise<string[]> {
  const args = ["for-each-ref", "--format=%(upstream:short) %(upstream:track)", `refs/heads/${branch}`];
  const [, upstream, commits] = /^(\S+) .*behind (\d+)/.exec(await gitLine(repository, args)) ?? [];
  if (!upstream) return [];
  return [
    `The task starts from ${branch}, which is ${count(Number(commits), "commit")} behind ${upstream}. Name that as the base to start from there.`,
  ];
}
