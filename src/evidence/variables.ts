import { relocate, relocateSearchPath, withoutCheckoutEnvironments } from "../environment/checkout.ts";
import { projectVariables } from "../environment/passed.ts";
import { checkoutsOf } from "../git/checkouts.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Blocked, Role } from "../model/sandbox.ts";
import { pickVariables } from "../process/environment.ts";
import { describeHeldBack, findNamed, type Listing } from "./held-back.ts";
import { removeTraces } from "./traces.ts";

/** These choose the code of whatever starts with them, which must not include the sandbox's own programs or Belay's. */
const LOADING = ["PATH", "LD_LIBRARY_PATH", "NODE_OPTIONS"];

interface Task {
  worktree: Worktree;
  untouched: boolean;
  cache: string;
  listing: Listing;
}

export interface CommandEnvironment {
  /** For the first program, which Belay chooses. */
  outer: Record<string, string>;
  /** For that program to add when it starts the command. */
  inner: Record<string, string>;
}

/** Registry credentials are only for the setup of the task's own files, before any agent has touched them. */
export function seesRegistries(
  task: Pick<Task, "worktree" | "untouched">,
  role: Role,
  worktree: Worktree | null = task.worktree,
): boolean {
  return role === "setup" && task.untouched && worktree === task.worktree;
}

/** What one run's commands get of the user's variables, and what they are told of the rest. */
export class CommandVariables {
  readonly #task: Task;
  readonly #report: (blocked: Blocked) => void;
  readonly #reported = new Set<string>();

  constructor(task: Task, report: (blocked: Blocked) => void) {
    this.#task = task;
    this.#report = report;
  }

  environment(role: Role, worktree: Worktree): CommandEnvironment {
    const relocation = { checkouts: checkoutsOf(worktree.repository), worktree: worktree.path };
    const passed = this.#passed(role, worktree);
    const moved = relocate(passed, relocation);
    const env = role === "setup" ? withoutCheckoutEnvironments(moved, relocation) : moved;
    const { PATH } = passed;
    return {
      outer: {
        ...Object.fromEntries(Object.entries(env).filter(([name]) => !LOADING.includes(name))),
        ...(PATH && { PATH }),
      },
      inner: { ...pickVariables(env, LOADING), ...(PATH && { PATH: relocateSearchPath(PATH, relocation) }) },
    };
  }

  /** After a failure, reports what the command did not get whole and the project names. `said` is its text and output. */
  async explain(role: Role, worktree: Worktree, said: string): Promise<void> {
    // A check on another tree had the same variables as on the task's own, and may be meant to fail.
    if (role === "check" && worktree !== this.#task.worktree) return;
    const passed = this.#passed(role, worktree);
    const held = Object.keys(process.env).filter((name) => process.env[name] && process.env[name] !== passed[name]);
    const named = (await findNamed(held, said, worktree)).filter((name) => !this.#reported.has(name));
    if (named.length === 0) return;
    for (const name of named) this.#reported.add(name);
    this.#report(describeHeldBack(named, passed, this.#task.listing));
  }

  /** Call it once the command's processes are gone. */
  async cleanUp(role: Role, worktree: Worktree): Promise<void> {
    if (seesRegistries(this.#task, role, worktree)) await removeTraces(this.#task.cache);
  }

  #passed(role: Role, worktree: Worktree): Record<string, string> {
    return projectVariables(this.#task.listing.names, { credentials: seesRegistries(this.#task, role, worktree) });
  }
}
