import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { exclusively } from "../store/lock.ts";
import { worktreesFolder } from "../store/paths.ts";

/** Where a worker keeps what it has for one board. It is apart from the home's own tasks, and hidden from sandboxes with them. */
export class Places {
  readonly root: string;

  readonly #worktrees: string;

  constructor(home: string, board: string) {
    this.#worktrees = join(worktreesFolder(home), board);
    this.root = join(home, "boards", board);
  }

  repository(key: string): string {
    return join(this.root, "repositories", key);
  }

  /** One that the first release made stays where it is: its agent's sessions name that path. */
  worktree(taskId: string): string {
    const inHome = join(this.root, "worktrees", taskId);
    return existsSync(inHome) ? inHome : join(this.#worktrees, taskId);
  }

  /** Belay's own files for a task. */
  task(taskId: string, name = ""): string {
    return join(this.root, "tasks", taskId, name);
  }

  /** Files that last only as long as the task's run. */
  scratch(taskId: string, name = ""): string {
    return join(this.task(taskId, "scratch"), name);
  }

  tasks(): string[] {
    return existsSync(this.task("")) ? readdirSync(this.task("")) : [];
  }

  /** One process at a time works on a task or a repository, and a killed one frees it. */
  locked<T>(name: string, step: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    mkdirSync(join(this.root, "locks"), { recursive: true, mode: 0o700 });
    return exclusively(join(this.root, "locks", name), step, signal);
  }
}
