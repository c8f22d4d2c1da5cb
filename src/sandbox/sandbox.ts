import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { certificatePaths, toolchainPaths } from "../environment/reach.ts";
import type { Worktree } from "../git/worktree.ts";
import { BelayError } from "../model/error.ts";
import type { Attestation, Blocked, PathRule, SandboxPolicy } from "../model/sandbox.ts";
import { pickVariables } from "../process/environment.ts";
import { contains, realPath } from "../process/paths.ts";
import { TIMED_OUT, within } from "../process/time.ts";
import { dialLoopback, type ProcessTree, type Program, type Started } from "../process/tree.ts";
import { briefFor, proofsOf } from "./attest.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { provideCaches } from "./caches.ts";
import { Channel } from "./channel.ts";
import { Exits } from "./exits.ts";
import type { Gate } from "./gate.ts";
import { layOut, type Mount, mountOver, provideFolders } from "./layout.ts";
import type { Mechanism, Plan } from "./mechanism.ts";
import type { Brief } from "./messages.ts";
import { seatbelt } from "./seatbelt.ts";
import { guardState } from "./state-guard.ts";

const MECHANISM: Mechanism = process.platform === "darwin" ? seatbelt : bubblewrap;
const LAST_WORDS_MS = 200;

/**
 * Starts the probe, and becomes the program once Belay says so on descriptor 4. The program inherits neither that nor
 * the probe's channel, and the probe none of the program's variables or output.
 */
const PRELUDE = `cd "$1" || exit
/usr/bin/env -i NODE_CHANNEL_FD=3 "$2" "$3" </dev/null >/dev/null 4<&- &
shift 3; exec 3>&-; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE OLDPWD
read -r _ <&4 && exec "$@" 4<&-`;

export interface SandboxRequest {
  policy: SandboxPolicy;
  processes: ProcessTree;
  gate: Gate;
  worktree: Worktree | null;
  /** It only tries this machine, and so makes nothing in the user's folders. */
  trial?: boolean;
  writableGit?: boolean;
  /** The worktree cannot be written. */
  readOnly?: boolean;
  /** More that may be written, besides the worktree and the cache. */
  folders?: string[];
  /** More that programs start from. */
  programs?: string[];
  /** A second path for the worktree, read-only. An agent may look where a session worked before it forks it. */
  alias?: string | undefined;
  /** Where the sandbox's own files go. Its owner removes it. */
  scratch: string;
  cache: string;
  limitMs: number;
  onAttested?(attestation: Attestation): void;
}

/** The confinement of one program and all that it starts. */
export class Sandbox {
  /** What is enforced. */
  mounts: Mount[] = [];
  readonly #request: SandboxRequest;
  readonly #exits: Exits | undefined;
  #endGuard: () => Blocked[] = () => [];

  static async open(request: SandboxRequest): Promise<Sandbox> {
    const exits = request.policy.network === "host" ? undefined : new Exits(request.policy, request.gate);
    await exits?.open(MECHANISM.ownLoopback);
    return new Sandbox(request, exits);
  }

  private constructor(request: SandboxRequest, exits: Exits | undefined) {
    this.#request = request;
    this.#exits = exits;
  }

  /** The program starts only after a probe in this very sandbox has proven the boundary. Until then `ready` waits. */
  start(program: Program): Started {
    const { processes, cache, onAttested } = this.#request;
    const inside = createRequire(import.meta.url).resolve("#inside");
    const caches = provideCaches(cache, program.env);
    const plan = this.#plan([process.execPath, dirname(dirname(inside)), program.executable, ...program.args], program);
    const { command, inputs, mounts, env: wrapped } = MECHANISM.wrap(plan);
    this.mounts = mounts;
    const own = { ...program.env, ...caches, ...wrapped };
    const env = { ...own, ...this.#exits?.variables(own) };
    const [executable, ...args] = [...command, "/bin/sh", "-c", PRELUDE, "sh", program.cwd, process.execPath, inside];
    const child = processes.spawn(
      { executable, args: [...args, program.executable, ...program.args], cwd: "/", env },
      { channels: ["ipc", "pipe", ...inputs.map(() => "pipe" as const)], isWrapper: MECHANISM.ownLoopback },
    );
    const [go, ...fed] = child.stdio.slice(4).map((stream) => (stream as Writable | null)?.on("error", () => {}));
    for (const [position, content] of inputs.entries()) fed[position]?.end(content);

    const network = this.#exits?.brief(MECHANISM.ownLoopback) ?? null;
    const brief = briefFor(plan, mounts, { env, network, stay: program.listens ?? false });
    const channel = new Channel(child);
    const ready = this.#attest(child, channel, brief).then(() => {
      onAttested?.({ mechanism: MECHANISM.name, proofs: proofsOf(brief, plan) });
      go?.end("\n");
    });
    ready.catch(() => go?.destroy());
    // Where the loopback is shared, the program's ports need no help to be reached.
    return { child, ready, dial: network && MECHANISM.ownLoopback ? (port) => channel.dial(port) : dialLoopback };
  }

  /** Call it once the program's processes are gone. Returns what had to be undone in a runtime's state. */
  close(): Blocked[] {
    this.#exits?.close();
    return this.#endGuard();
  }

  async #attest(child: ChildProcessWithoutNullStreams, channel: Channel, brief: Brief): Promise<void> {
    const over = new AbortController();
    const probed = channel.probe(brief, (port, server) => this.#exits?.adopt(port, server));
    const faults = await within(this.#request.limitMs, Promise.race([probed, untilBroken(child, over.signal)])).finally(
      () => over.abort(),
    );
    if (faults === TIMED_OUT) throw failure("its probe did not answer in time", "raise `timeouts.startup`");
    if (faults.length > 0) throw failure(faults.slice(0, 3).join("; "), "look for the cause in the `sandbox` settings");
  }

  #plan(named: string[], { env }: Program): Plan {
    const { policy, worktree, writableGit = false, folders = [], programs: more = [], scratch, cache } = this.#request;
    const rules = [...policy.paths, ...[cache, ...folders].map((path): PathRule => ({ path, access: "write" }))];
    if (worktree) rules.push({ path: worktree.path, access: this.#request.readOnly ? "read" : "write" });
    mkdirSync(scratch, { recursive: true });
    if (!this.#request.trial) {
      provideFolders(rules);
      this.#endGuard = guardState(rules, scratch, !MECHANISM.protectsByName);
    }
    const mounts = layOut(rules, MECHANISM.protectsByName);
    const absolute = (paths: (string | undefined)[]): string[] =>
      paths.filter((path): path is string => path?.[0] === "/");
    // The user's own values, because the program's may lead through the worktree, where an agent can plant a link.
    const users = pickVariables(process.env, Object.keys(env));
    const programs = absolute([...named, ...more, ...certificatePaths(users)]);
    // The user may keep an agent inside something hidden. Only the file that they named is shown.
    const shown = programs
      .flatMap((path) => realPath(path) ?? [])
      .filter(
        (path) => mountOver(mounts, path).access === "hide" && !mounts.some((mount) => contains(path, mount.path)),
      );
    const { alias } = this.#request;
    if (alias && worktree) mounts.push({ path: alias, access: "read", source: worktree.path });
    return {
      mounts: [...mounts, ...shown.map((path): Mount => ({ path, access: "read" }))],
      programs: [...programs, ...toolchainPaths(users), ...absolute(env.PATH?.split(":") ?? [])],
      folder: mkdtempSync(join(scratch, "sandbox-")),
      worktree,
      writableGit,
      ports: this.#exits?.ports ?? null,
      keychain: policy.keychain && MECHANISM === seatbelt,
    };
  }
}

/** Rejects if the sandbox ends, with what it complained of. */
async function untilBroken(child: ChildProcessWithoutNullStreams, signal: AbortSignal): Promise<never> {
  let complaint = "";
  const hear = (text: Buffer | string): void => {
    complaint = (complaint + text).slice(-1000);
  };
  child.stderr.on("data", hear);
  signal.addEventListener("abort", () => child.stderr.off("data", hear));
  // The channel closes as soon as the probe is gone, also if the shell around it still waits.
  await Promise.race([once(child, "disconnect"), once(child, "exit")]).catch(({ message }: Error) => hear(message));
  await within(LAST_WORDS_MS, finished(child.stderr)).catch(() => {});
  const cause = complaint.trim().replace(/\.$/, "") || "it ended at once";
  throw failure(cause, MECHANISM.fix(cause));
}

function failure(cause: string, fix: string): BelayError {
  return new BelayError("sandbox-failed", `The sandbox does not work here: ${cause}.`, `${fix}.`);
}
