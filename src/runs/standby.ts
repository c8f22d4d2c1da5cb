import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import type { Writable } from "node:stream";
import { setNodeOptionsAside } from "../environment/node-options.ts";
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
    // A supervisor that has died by then is found like any other.
    this.#process.stdin.on("error", () => {});
    this.pid = once(this.#process, "spawn").then(() => this.#process.pid as number);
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
