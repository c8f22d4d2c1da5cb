import type { Belay } from "../model/belay.ts";
import type { Cluster } from "../model/cluster.ts";
import type { ControlChange, ControlSet } from "../model/control.ts";
import type { Design, DesignOptions } from "../model/design.ts";
import type { Discussion, DiscussOptions } from "../model/discussion.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import type { AgentChoice, FollowUpOptions, PromptOptions, RunOptions } from "../model/options.ts";
import type { Preview, RecipeDraft, RecipeReport } from "../model/preview.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import type { Conflict, RankedTask, Reclaimed, Refinement, Task } from "../model/task.ts";

/** All that the CLI and the board can do. Only the part that `Belay` names is public. */
export interface Library extends Belay {
  send(task: string, prompt: string, options?: FollowUpOptions): Promise<Task>;
  /** Changes a task that exists. */
  set(task: string, changes: { dropUnsent?: boolean }): Promise<Task>;
  /** What `run` would launch. */
  plan(options: RunOptions): Promise<LaunchManifest>;
  /** Has an agent turn a rough request into a prompt. It makes no task, and returns once the agent has answered. */
  refine(options: PromptOptions): Promise<Refinement>;
  /** Restores the files that a run left. The run `undo` takes back the last rewind or update. */
  rewind(task: string, run: string): Promise<Task>;
  /** Moves the task's work onto the tip of its target, or `onto` another commit. The agent gets any conflicts. */
  update(task: string, options?: { onto?: string }): Promise<Task>;
  /** Removes the worktrees and caches of merged tasks. */
  gc(options?: { dryRun?: boolean }): Promise<Reclaimed>;
  /** Reads the pull request's checks, reviews and state again. */
  followPr(task: string): Promise<Task>;
  /** The tasks of this one's race, best first. */
  rank(task: string): Promise<RankedTask[]>;
  conflicts(): Promise<Conflict[]>;

  controls(task: string): Promise<ControlSet>;
  /** Only while the task is idle. It takes effect with the next turn. */
  setControl(task: string, change: ControlChange): Promise<ControlSet>;

  readonly discussions: Discussions;
  readonly previews: Previews;
  readonly designs: Designs;

  /** The workers, and the remote runs that wait for one. */
  cluster(): Promise<Cluster>;
  /** Whether a turn could start in that repository. By default it is the current folder's. */
  runtimes(name?: string, repository?: string): Promise<RuntimeReport[]>;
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

/** Web pages made by an agent. The methods that read, follow up, stop and remove a task take a design's id too. */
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
