import type { Cluster } from "./cluster.ts";
import type { ControlChange, ControlSet } from "./control.ts";
import type { Design, DesignOptions } from "./design.ts";
import type { Discussion, DiscussOptions } from "./discussion.ts";
import type { Event } from "./event.ts";
import type { LaunchManifest } from "./manifest.ts";
import type {
  AgentChoice,
  DeliveryOptions,
  EventOptions,
  ForkOptions,
  PromptOptions,
  RaceOptions,
  RunOptions,
  SendOptions,
  TurnOptions,
} from "./options.ts";
import type { Preview, RecipeDraft, RecipeReport } from "./preview.ts";
import type { Receipt } from "./receipt.ts";
import type { Decision, Request } from "./request.ts";
import type { RuntimeReport } from "./runtime-report.ts";
import type { Conflict, RankedTask, Reclaimed, Refinement, Removal, Task } from "./task.ts";

/**
 * An open home. `task` and `request` are ids or unique prefixes. A method that starts a run returns once it has
 * started: the run goes on in a process of its own, also after `close` and after this program ends.
 * A refusal is a `BelayError`.
 */
export interface Belay {
  /** Makes a task, and starts its first run. */
  run(options: RunOptions): Promise<Task>;
  /** What `run` would launch. */
  plan(options: RunOptions): Promise<LaunchManifest>;
  /** Starts a task from the backlog, on the newest commit of its branch. */
  start(task: string, options?: Pick<TurnOptions, "signal">): Promise<Task>;
  /** A follow-up in the same session. During a run it is queued. */
  send(task: string, prompt: string, options?: SendOptions): Promise<Task>;
  /** Sends again what did not complete. */
  retry(task: string, options?: TurnOptions): Promise<Task>;
  /** A new task with this one's files and a branch of its conversation, or for a `runtime` a summary of it. */
  fork(task: string, prompt?: string, options?: ForkOptions): Promise<Task>;
  /** Runs the checks again. `prove` also runs the change's tests on the base. */
  check(task: string, options?: { prove?: boolean }): Promise<Task>;
  review(task: string, options?: AgentChoice): Promise<Task>;
  /** Has an agent turn a rough request into a prompt. It makes no task, and returns once the agent has answered. */
  refine(options: PromptOptions): Promise<Refinement>;
  /** One task for each runtime. */
  race(options: RaceOptions): Promise<Task[]>;
  /** Restores the files that a run left. The run `undo` takes back the last rewind or update. */
  rewind(task: string, run: string): Promise<Task>;
  /** Moves the task's work onto the tip of its target, or onto `from`. The agent gets any conflicts. */
  update(task: string, options?: { from?: string }): Promise<Task>;
  /** Returns once the run and all its processes have ended. */
  stop(task: string): Promise<Task>;
  /** Returns once the task has no live or queued run. */
  wait(task: string, options?: { signal?: AbortSignal }): Promise<Task>;
  /** Removes a task's worktree and records, after saving its files under `savedRef`. */
  remove(task: string): Promise<Removal>;
  /** Removes the worktrees and caches of merged tasks. */
  gc(options?: { dryRun?: boolean }): Promise<Reclaimed>;

  accept(task: string, options?: Pick<DeliveryOptions, "force" | "tree">): Promise<Task>;
  merge(task: string, options?: DeliveryOptions): Promise<Task>;
  /** Pushes the task's branch, and opens or reuses a draft pull request. */
  pr(task: string, options?: DeliveryOptions): Promise<Task>;
  /** Reads the pull request's checks, reviews and state again. */
  followPr(task: string): Promise<Task>;
  receipt(task: string): Promise<Receipt>;
  /** The tasks of this one's race, best first. */
  rank(task: string): Promise<RankedTask[]>;
  conflicts(): Promise<Conflict[]>;

  task(task: string): Promise<Task>;
  /** Newest first. */
  tasks(options?: { limit?: number }): Promise<Task[]>;
  events(task: string, options?: EventOptions): AsyncIterable<Event>;
  /** The task's changes as a unified diff. If `redacted`, a secret in it was masked. */
  diff(task: string): Promise<{ patch: Uint8Array; redacted: boolean }>;

  /** Pending requests, oldest first. */
  inbox(): Promise<Request[]>;
  request(request: string): Promise<Request>;
  /** Exactly one decision wins. A later one is refused with `already-decided`. */
  decide(request: string, decision: Decision): Promise<Request>;

  controls(task: string): Promise<ControlSet>;
  /** Only while the task is idle. It takes effect with the next turn. */
  setControl(task: string, change: ControlChange): Promise<ControlSet>;

  readonly discussions: Discussions;
  readonly previews: Previews;
  readonly designs: Designs;

  /** The workers, and the remote runs that wait for one. */
  cluster(): Promise<Cluster>;
  runtimes(name?: string): Promise<RuntimeReport[]>;
  close(): void;
}

/** Read-only conversations about a repository or a task. */
export interface Discussions {
  /** Returns once the first speakers have started. */
  ask(options: DiscussOptions): Promise<Required<Discussion>>;
  get(discussion: string): Promise<Required<Discussion>>;
  /** Newest first. */
  list(): Promise<Discussion[]>;
  stop(discussion: string): Promise<Required<Discussion>>;
  remove(discussion: string): Promise<void>;
}

/** A task's application, run by its repository's recipe. */
export interface Previews {
  /** Returns while it is `starting`. A recipe that is new or has changed needs its digest as `approve`. */
  start(task: string, options?: { approve?: string }): Promise<Preview>;
  get(task: string): Promise<Preview>;
  /** With `starting`, only a start in progress is stopped, and what serves goes on. */
  stop(task: string, options?: { starting?: boolean }): Promise<Preview>;
  recipe(task: string): Promise<RecipeReport>;
  /** Has an agent propose a recipe, and returns once it has answered. Nothing is saved. */
  draft(task: string, options?: AgentChoice): Promise<RecipeDraft>;
  /** Writes the repository's first recipe. */
  save(task: string, yaml: string): Promise<RecipeReport>;
}

/** Web pages made by an agent. `send`, `retry`, `wait`, `stop`, `events` and `remove` take a design's id too. */
export interface Designs {
  start(options: DesignOptions): Promise<Design>;
  get(design: string): Promise<Design>;
  /** Newest first. */
  list(): Promise<Design[]>;
  /** Serves its canvas, so that it has a `url`. */
  open(design: string): Promise<Design>;
  /** Makes an earlier revision the newest. */
  restore(design: string, revision: number): Promise<Design>;
  /** Writes a revision, by default the newest, into a new or empty folder. */
  export(design: string, folder: string, options?: { revision?: number }): Promise<void>;
}
