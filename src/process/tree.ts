import { type ChildProcessWithoutNullStreams, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError } from "../model/error.ts";
import { type ProcessEntry, processes } from "./table.ts";

const MARKER = "BELAY_RUN";
const BRANCH_MARKER = "BELAY_RUN_PART";
const TERM_GRACE_MS = 2000;
const KILL_GRACE_MS = 10_000;

export interface Program {
  executable: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** It starts a server on loopback, which Belay will dial. */
  listens?: boolean;
  /** Variables besides TMPDIR that must name a sandbox's temporary folder. */
  temporary?: string[] | undefined;
}

export interface Started {
  child: ChildProcessWithoutNullStreams;
  /** Rejects if the program was never let start. */
  ready: Promise<void>;
  /** Connects to a loopback port as the program sees it. */
  dial(port: number): Promise<Socket>;
}

/** Starts programs, in a sandbox or in the open. */
export interface Starter {
  start(program: Program): Started;
}

interface SpawnOptions {
  /** Descriptors from 3 on. */
  channels?: ("ipc" | "pipe")[];
  /** Its end kills all inside it, so it is not asked to end while they may still save their work. */
  isWrapper?: boolean;
}

export async function dialLoopback(port: number): Promise<Socket> {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  return socket;
}

/**
 * Every process that was started for one run. Agents' shells leave their process group, so membership is proven by a
 * marker in the environment, or by kinship with a proven member. The marker needs no memory, which lets another
 * process clean up after one that was killed.
 */
export class ProcessTree implements Starter {
  readonly #id: string;
  readonly #trunk: ProcessTree | undefined;
  #branches = 0;
  /** Start times by process id. */
  readonly #members = new Map<number, string>();
  readonly #wrappers = new Set<number | undefined>();

  constructor(id: string, trunk?: ProcessTree) {
    this.#id = id;
    this.#trunk = trunk;
  }

  /** A part that can be ended by itself. Its members are also this tree's. */
  branch(): ProcessTree {
    return new ProcessTree(`${this.#id}.${++this.#branches}`, this);
  }

  start(program: Program): Started {
    return { child: this.spawn(program), ready: Promise.resolve(), dial: dialLoopback };
  }

  /** The one place where an agent, a setup command or a check starts. */
  spawn(
    { executable, args, cwd, env }: Program,
    { channels = [], isWrapper }: SpawnOptions = {},
  ): ChildProcessWithoutNullStreams {
    const stdio = ["pipe", "pipe", "pipe", ...channels] satisfies StdioOptions;
    const markers = this.#trunk ? { [MARKER]: this.#trunk.#id, [BRANCH_MARKER]: this.#id } : { [MARKER]: this.#id };
    // Its own session keeps the terminal's signals from it, and marks its descendants as kin.
    const options = { cwd, env: { ...env, ...markers }, detached: true, stdio };
    const child = spawn(executable, args, options) as ChildProcessWithoutNullStreams;
    if (isWrapper) this.#wrappers.add(child.pid);
    // A child that exits without reading its input is noticed by its exit, not by a failed write.
    child.stdin.on("error", () => {});
    // Its id stays taken while its session has members, so at this moment they are provably its descendants.
    child.once("exit", () => this.census(child.pid));
    return child;
  }

  /** Finds the live members, and remembers them: once a parent is gone, kinship can no longer be seen. */
  census(family?: number): ProcessEntry[] {
    const marker = this.#trunk ? BRANCH_MARKER : MARKER;
    const all = processes.list(`${marker}=${this.#id}`).filter(({ pid }) => pid !== process.pid);
    const found = new Set(
      all.filter((entry) => entry.marked || entry.family === family || this.#members.get(entry.pid) === entry.started),
    );
    // A set's iterator also visits what is added on the way.
    for (const member of found) {
      this.#members.set(member.pid, member.started);
      if (this.#trunk) this.#trunk.#members.set(member.pid, member.started);
      for (const entry of all) if (entry.parent === member.pid || entry.family === member.family) found.add(entry);
    }
    return [...found];
  }

  /** For processes that must not get another moment. `end` must follow. */
  kill(): void {
    for (const { pid } of this.census()) signal(pid, "SIGKILL");
  }

  /** Ends every member with SIGTERM, then SIGKILL. Returns only once none is left. */
  async end(): Promise<void> {
    const asked = new Set(this.#wrappers);
    const began = performance.now();
    for (let left = this.census(); left.length > 0; left = this.census()) {
      const waited = performance.now() - began;
      if (waited > TERM_GRACE_MS + KILL_GRACE_MS) {
        const pids = left.map(({ pid }) => pid).join(", ");
        throw new BelayError("process-survived", `Processes of this run would not end: ${pids}.`, "end them yourself.");
      }
      for (const { pid } of left) {
        if (waited > TERM_GRACE_MS) signal(pid, "SIGKILL");
        else if (!asked.has(pid)) signal(pid, "SIGTERM");
        asked.add(pid);
      }
      await sleep(Math.min(100, 5 + waited / 4));
    }
  }
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended, or is not ours to signal. The next census tells which.
  }
}
