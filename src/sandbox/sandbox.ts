import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { ignore } from "../diagnostics/log.ts";
import type { Worktree } from "../git/worktree.ts";
import { BelayError } from "../model/error.ts";
import type { Attestation, Blocked, PathRule, SandboxPolicy } from "../model/sandbox.ts";
import { pickVariables } from "../process/environment.ts";
import { isFolder } from "../process/paths.ts";
import { TIMED_OUT, within } from "../process/time.ts";
import { dialLoopback, type ProcessTree, type Program, type Started } from "../process/tree.ts";
import { briefFor, proofsOf } from "./attest.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { Channel } from "./channel.ts";
import { Exits } from "./exits.ts";
import type { Gate } from "./gate.ts";
import { isCode } from "./installations.ts";
import { type Mount, provideFolders } from "./layout.ts";
import type { Mechanism, Plan } from "./mechanism.ts";
import type { Brief } from "./messages.ts";
import { folderVariables, keepPathInLoginShells, provideOwnFolders, type Stack } from "./own-folders.ts";
import type { PrivateGit } from "./private-git.ts";
import { providePrivateGit } from "./private-git.ts";
import { EMULATOR, seatbelt } from "./seatbelt.ts";
import { guardState } from "./state-guard.ts";
import { viewOf } from "./view.ts";

export const MECHANISM: Mechanism = process.platform === "darwin" || EMULATOR ? seatbelt : bubblewrap;
const LAST_WORDS_MS = 200;

/**
 * Starts the probe, and becomes the program once Belay says so on descriptor 4. The program inherits neither that nor
 * the probe's channel, and the probe none of the program's variables or output.
 */
const PRELUDE = `cd "$1" || exit
/usr/bin/env -i NODE_CHANNEL_FD=3 "$2" "$3" </dev/null >/dev/null 4<&- &
[ -z "$4" ] || PATH="$4:$PATH"
shift 4; exec 3>&-; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE OLDPWD
read -r _ <&4 && exec "$@" 4<&-`;

export interface SandboxRequest {
  policy: SandboxPolicy;
  processes: ProcessTree;
  gate: Gate;
  worktree: Worktree | null;
  /** It only tries this machine, and so makes nothing in the user's folders. */
  trial?: boolean;
  /** The worktree lasts for one run. */
  disposable?: boolean;
  /** What is committed and staged there is to be taken in afterwards. */
  isAgents?: boolean;
  /** The worktree cannot be written. */
  readOnly?: boolean;
  stack: Stack;
  /** Layers over the worktree, or over folders of it. */
  overlaid?: Mount[];
  /** More that may be written. */
  folders?: string[];
  /** More that may be read. */
  readable?: string[];
  /** More that programs start from. */
  programs?: string[];
  /** The user's checkouts of the repository. */
  checkouts?: string[];
  /** Other paths that lead to the worktree, where mounts allow. */
  aliases?: string[];
  siblings?: string[];
  /** Where the sandbox's own files go. Its owner removes it. */
  scratch: string;
  limitMs: number;
  onAttested?(attestation: Attestation): void;
}

/** The confinement of one program and all that it starts. */
export class Sandbox {
  /** What is enforced. */
  mounts: Mount[] = [];
  readonly #request: SandboxRequest;
  readonly #exits: Exits | undefined;
  readonly #own: Mount[];
  readonly #git: PrivateGit[];
  #endGuard: () => Blocked[] = () => [];

  static async open(request: SandboxRequest): Promise<Sandbox> {
    const exits = request.policy.network === "host" ? undefined : new Exits(request.policy, request.gate);
    const own = await provideOwnFolders(request.stack);
    const { worktree, isAgents, scratch } = request;
    mkdirSync(scratch, { recursive: true });
    const git = worktree ? await providePrivateGit(worktree, isAgents ? undefined : scratch) : [];
    await exits?.open(MECHANISM.ownLoopback);
    return new Sandbox(request, exits, own, git);
  }

  private constructor(request: SandboxRequest, exits: Exits | undefined, own: Mount[], git: PrivateGit[]) {
    this.#own = own;
    this.#git = git;
    this.#request = request;
    this.#exits = exits;
  }

  /** The program starts only after a probe in this very sandbox has proven the boundary. Until then `ready` waits. */
  start(program: Program): Started {
    const { processes, stack, onAttested } = this.#request;
    const inside = createRequire(import.meta.url).resolve("#inside");
    const plan = this.#plan(dirname(inside), program);
    const shims = MECHANISM.shims?.(plan);
    // Before the user's own files are shown there, which win.
    keepPathInLoginShells(this.#own, [shims ?? [], program.env.PATH ?? []].flat().join(":"));
    const { command, inputs, mounts, env: wrapped, place } = MECHANISM.wrap(plan);
    this.mounts = mounts;
    const own = {
      ...program.env,
      ...folderVariables(program.env, stack.caches ?? [], place),
      ...wrapped,
      ...Object.fromEntries((program.temporary ?? []).map((name) => [name, wrapped.TMPDIR ?? ""])),
    };
    const env = { ...own, ...this.#exits?.variables(own) };
    const prelude = ["/bin/sh", "-c", PRELUDE, "sh", program.cwd, process.execPath, inside, shims ?? ""];
    const [executable, ...args] = [...command, ...prelude];
    const child = processes.spawn(
      { executable, args: [...args, program.executable, ...program.args], cwd: "/", env },
      { channels: ["ipc", "pipe", ...inputs.map(() => "pipe" as const)], isWrapper: MECHANISM.ownLoopback },
    );
    const [go, ...fed] = child.stdio
      .slice(4)
      .map((stream) =>
        (stream as Writable | null)?.on("error", ignore("a sandbox that fails to start says so itself")),
      );
    for (const [position, content] of inputs.entries()) fed[position]?.end(content);

    const network = this.#exits?.brief(MECHANISM.ownLoopback) ?? null;
    // Not the task's own home or PATH, where an agent may have left what breaks the probe's Git.
    const plain = { PATH: process.env.PATH ?? "", HOME: "/nonexistent" };
    const brief = briefFor(plan, mounts, { env: plain, network, stay: program.listens ?? false });
    const channel = new Channel(child);
    const ready = this.#attest(child, channel, brief).then(() => {
      onAttested?.({ mechanism: MECHANISM.name, proofs: proofsOf(brief, plan), overlays: stack.overlays ?? false });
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

  /** `dist` is Belay's own code. */
  #plan(dist: string, { executable, args, env }: Program): Plan {
    const { policy, worktree, folders = [], readable = [], overlaid = [], programs = [], scratch } = this.#request;
    const { checkouts = [], aliases = [], siblings = [], disposable = false } = this.#request;
    const rules: PathRule[] = [
      ...policy.paths,
      ...[dist, join(dirname(dist), "package.json"), ...readable].map((path): PathRule => ({ path, access: "read" })),
      ...folders.map((path): PathRule => ({ path, access: "write" })),
    ];
    if (worktree) rules.push({ path: worktree.path, access: this.#request.readOnly ? "read" : "write" });
    if (!this.#request.trial) {
      provideFolders(rules);
      this.#endGuard = guardState(rules, scratch, !MECHANISM.protectsByName);
    }
    const words = [
      executable,
      ...args,
      ...programs,
      ...(policy.programs ?? []).filter((path) => isCode(path) || isFolder(path)),
    ];
    const named = words.map((word) => word.replace(/^-[\w-]+=/, "")).filter((word) => !word.startsWith(`${dist}/`));
    return {
      ...viewOf({
        rules,
        worktree,
        checkouts,
        siblings,
        own: [...this.#own, ...overlaid],
        env: pickVariables(process.env, Object.keys(env)),
        programs: [process.execPath, ...named],
        byName: MECHANISM.protectsByName,
      }),
      worktree,
      git: this.#git,
      aliases,
      disposable,
      folder: mkdtempSync(join(scratch, "sandbox-")),
      ports: this.#exits ? { closed: this.#exits.closedPorts } : null,
      keychain: policy.keychain && process.platform === "darwin",
      preferences: policy.preferences ?? [],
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
  await within(LAST_WORDS_MS, finished(child.stderr)).catch(ignore("its last words are only for the message"));
  const cause = complaint.trim().replace(/\.$/, "") || "it ended at once";
  throw failure(cause, MECHANISM.fix(cause));
}

function failure(cause: string, fix: string): BelayError {
  return new BelayError("sandbox-failed", `The sandbox does not work here: ${cause}.`, `${fix}.`);
}
