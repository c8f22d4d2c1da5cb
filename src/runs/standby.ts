import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import type { Writable } from "node:stream";
import { ignore, logFile, logged, openLog } from "../diagnostics/log.ts";
import { setNodeOptionsAside } from "../environment/node-options.ts";
import { redactorFor } from "../runtimes/environment.ts";
import type { Claim } from "./queue.ts";

/** By default Node lets some 60 MB of a stream's garbage pile up, and gives each of four threads memory of its own. */
export const SUPERVISOR_FLAGS = ["--optimize-for-size", "--v8-pool-size=1"];

/** A supervisor process that has no run yet. Started early, it loads while the launch is still being prepared. */
export class Standby {
  readonly pid: Promise<number>;
  readonly #process: ChildProcessByStdio<Writable, null, null>;

  constructor(home: string, env = process.env) {
    const entry = createRequire(import.meta.url).resolve("#supervisor");
    this.#process = spawn(process.execPath, [...SUPERVISOR_FLAGS, entry, home], {
      cwd: home,
      env: setNodeOptionsAside(env),
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.#process.unref();
    this.#process.stdin.on("error", ignore("a supervisor that has died is found like any other"));
    this.pid = once(this.#process, "spawn").then(() => this.#process.pid as number);
    // Whoever hands it a run awaits this.
    this.pid.catch(() => {});
  }

  /** Its input is its claim. With none, as when this process dies first, it exits. */
  release(claim?: Claim): Promise<void> {
    const { stdin } = this.#process;
    return new Promise((resolve) =>
      stdin.writable ? stdin.end(claim ? JSON.stringify(claim) : "", resolve) : resolve(),
    );
  }
}

/** For a supervisor, which has no terminal. An error that nothing catches is logged, and then ends the process. */
export function openRunLog(home: string, run: Pick<Claim, "id" | "taskId">): void {
  openLog({ file: logFile(home, run), redactor: redactorFor });
  process.on("uncaughtExceptionMonitor", logged("the supervisor"));
}
