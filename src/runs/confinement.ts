import { homedir } from "node:os";
import { join } from "node:path";
import { Broker, type Rejection } from "../approvals/broker.ts";
import { openedFor, readHomeSettings } from "../config/home-settings.ts";
import { mirrorEndpoints } from "../environment/reach.ts";
import type { Enclosure, Observer, Site } from "../evidence/command.ts";
import { checkoutsOf } from "../git/checkouts.ts";
import type { Worktree } from "../git/worktree.ts";
import { pnpmLocks, pointAtOwnStore, pointAtUsersStore } from "../layers/pnpm-store.ts";
import type { Resolution } from "../model/request.ts";
import type { Blocked, Role, SandboxPolicy } from "../model/sandbox.ts";
import { isWithin } from "../process/paths.ts";
import type { AgentRequest } from "../runtimes/adapter.ts";
import { findDenials } from "../sandbox/denials.ts";
import { Gate, hintFor } from "../sandbox/gate.ts";
import { findHiddenSettings } from "../sandbox/hidden-settings.ts";
import { compilePolicy } from "../sandbox/policy.ts";
import { Sandbox, type SandboxRequest } from "../sandbox/sandbox.ts";
import { configuredMirrors } from "../sandbox/user-settings.ts";
import { ownFolders } from "../store/paths.ts";
import type { Journal } from "./journal.ts";
import type { Assignment, RunPort } from "./port.ts";

const MAX_REPORTED = 20;

/** Without a `stack`, the program works in the task's worktree and layer. */
export interface Extras
  extends Omit<Site, "worktree">,
    Partial<Pick<SandboxRequest, "readOnly" | "scratch" | "processes">> {
  worktree?: Worktree | null;
  endpoints?: string[];
}
type Placed = Pick<
  SandboxRequest,
  "worktree" | "stack" | "overlaid" | "aliases" | "checkouts" | "siblings" | "programs" | "disposable"
>;
type Run = Pick<Observer, "redactor" | "processes" | "layers" | "agentLayer"> & { journal: Journal; port: RunPort };

/** The sandboxes of one run, and the decisions on where they may connect. */
export class Confinement {
  readonly #assignment: Assignment;
  readonly #run: Run;
  readonly #gate: Gate;
  readonly #broker: Broker;
  readonly #reported = new Set<string>();
  /** Aborts when the open sandbox closes, which withdraws what it still asks. */
  #open = new AbortController();
  /** Checks may run side by side. Their sandboxes share what they ask and what they guard, so they close as one. */
  readonly #checks = { running: 0, closings: [] as (() => void)[] };

  /** `onRejected` hears why a connection was rejected. */
  constructor(assignment: Assignment, run: Run, onRejected: (rejection: Rejection) => void) {
    const { taskId, runId, launchDigest, settings, worktree } = assignment;
    const { journal, port, redactor } = run;
    this.#assignment = assignment;
    this.#run = run;
    this.#broker = new Broker({
      manifest: {
        taskId,
        runId,
        digest: launchDigest,
        settings: { ...settings, approvals: settings.hostApprovals ?? settings.approvals },
      },
      boundary: { worktree: worktree.path, home: homedir(), guardedPaths: [], allowHosts: settings.allowHosts },
      ledger: port,
      redactor,
      onRejected,
    });
    this.#gate = new Gate({
      ask: async (host, objection) => {
        await journal.flush();
        const answer = await this.#broker.ask(connectionRequest(host), this.#open.signal, objection);
        return answer.type === "option" ? answer.id === "allow" : undefined;
      },
      report: (host, refusal, background) => {
        journal.add({ kind: "network.judged", payload: { host, refusal } });
        if (refusal && !background)
          this.#report({ what: `connecting to ${host} (${refusal})`, hint: hintFor(refusal) });
      },
      boardPorts: () => port.boardPorts(),
      allowedSince: () => hostsAllowedNow(assignment),
    });
  }

  deliver(id: string, resolution: Resolution): void {
    this.#broker.deliver(id, resolution);
  }

  async enclose(role: Role, { endpoints = [], registries = false, ...extras }: Extras = {}): Promise<Enclosure> {
    const { settings, places } = this.#assignment;
    const { journal, processes } = this.#run;
    const base = this.#policyFor(role, registries);
    const mirrors = role === "browser" ? [] : [...mirrorEndpoints(process.env), ...configuredMirrors()];
    const policy = { ...base, endpoints: [...base.endpoints, ...mirrors, ...endpoints] };
    const placed = await this.#place(extras);
    const unmounted = settings.sandbox?.attestation.mechanism === "seatbelt" && !extras.readOnly && placed.worktree;
    if (unmounted) pointAtOwnStore(unmounted.path, placed.stack.upper);
    const usesPnpm = unmounted && (await this.#run.layers.caches()).some(({ name }) => name === "pnpm");
    const sandbox = await Sandbox.open({
      policy,
      processes,
      scratch: places.scratch,
      ...extras,
      ...placed,
      folders: [...(extras.folders ?? []), ...(usesPnpm ? pnpmLocks() : [])],
      isAgents: role === "agent" && !extras.readOnly,
      gate: this.#gate,
      limitMs: settings.timeouts.startup,
      onAttested: (attestation) => journal.add({ kind: "sandbox.attested", payload: { role, ...attestation } }),
    });
    const open = new AbortController();
    // A browser runs beside the agent. All others run one at a time, or close as one.
    if (role !== "browser") this.#open = open;
    const close = (): void => {
      open.abort();
      for (const blocked of sandbox.close()) this.#report(blocked);
    };
    if (role === "check") this.#checks.running += 1;
    return {
      start: (program) => sandbox.start(program),
      explain: (output, command) => {
        const enforced = { mounts: sandbox.mounts, network: policy.network, worktree: placed.worktree };
        for (const denial of findDenials(output, enforced)) this.#report(denial);
        for (const hidden of command ? findHiddenSettings(command, output, sandbox.mounts) : []) this.#report(hidden);
      },
      close: () => {
        if (unmounted) pointAtUsersStore(unmounted.path, placed.stack.upper);
        if (role === "check") this.#closeWithLastCheck(close);
        else close();
      },
    };
  }

  #closeWithLastCheck(close: () => void): void {
    this.#checks.closings.push(close);
    this.#checks.running -= 1;
    if (this.#checks.running === 0) for (const closing of this.#checks.closings.splice(0)) closing();
  }

  /** The files that a sandbox works on, and the other paths that lead to them. */
  async #place(extras: Extras): Promise<Placed> {
    const { home, worktree: own, places } = this.#assignment;
    const { layers, agentLayer } = this.#run;
    const { worktree = own, readOnly = false, aliases = [] } = extras;
    const checkouts = checkoutsOf(own.repository).filter((path) => !isWithin(ownFolders(home), path));
    // What a read-only turn downloads must not reach the task.
    const stack =
      extras.stack ??
      (readOnly
        ? { upper: join(places.scratch, "layer") }
        : {
            upper: agentLayer.upper,
            lower: agentLayer.lower?.folder,
            caches: await layers.caches(),
            overlays: layers.overlays,
          });
    if (!worktree) return { worktree, stack, checkouts };
    const origin = extras.stack ? [] : (agentLayer.lower?.origin ?? []);
    // A reviewer must load no code from the files that it judges.
    const others = [...aliases, ...(readOnly ? [] : [...checkouts, own.path, origin].flat())];
    return {
      worktree,
      stack,
      checkouts,
      overlaid: extras.stack ? (extras.overlaid ?? []) : agentLayer.mounts(readOnly),
      aliases: [...new Set(others)].filter((path) => path !== worktree.path),
      siblings: (await layers.siblings()).filter((path) => !isWithin(ownFolders(home), path)),
      programs: [...(extras.programs ?? []), ...(await layers.interpreters())],
      disposable: worktree !== own,
    };
  }

  #policyFor(role: Role, registries: boolean): SandboxPolicy {
    const { home, worktree, settings, turn } = this.#assignment;
    const { sandbox, allowHosts } = settings;
    const planned = role === "agent" && turn?.manifest.sandbox;
    if (planned) return planned.policy;
    if (!sandbox) throw new Error("This task has no sandbox");
    const own = ownFolders(home);
    if (role === "browser") {
      const closed = { ...sandbox, network: "allowlist" as const, writePaths: [] };
      return { ...compilePolicy({ own, settings: closed, allowHosts: [] }), downloads: false };
    }
    return compilePolicy({ own, repository: worktree.repository, settings: sandbox, allowHosts, registries });
  }

  #report(blocked: Blocked): void {
    if (this.#reported.has(blocked.what) || this.#reported.size >= MAX_REPORTED) return;
    this.#reported.add(blocked.what);
    this.#run.journal.add({ kind: "sandbox.blocked", payload: blocked });
  }
}

/** A host that was just allowed for good must not be asked about by the runs that are under way. */
function hostsAllowedNow({ home, listing }: Assignment): string[] {
  try {
    return openedFor(readHomeSettings(home), listing.repository).allowHosts;
  } catch {
    // The user is editing the file.
    return [];
  }
}

function connectionRequest(host: string): AgentRequest {
  return {
    kind: "approval",
    title: `Connect to ${host}`,
    sessionId: null,
    toolCallId: null,
    host,
    action: { toolKind: "fetch", command: null, cwd: null, paths: [], urls: [host], diffs: [], input: null },
    options: [
      { id: "allow", label: "Allow for this run", effect: "allow", remembered: false },
      { id: "reject", label: "Reject for this run", effect: "reject", remembered: false },
    ],
  };
}
