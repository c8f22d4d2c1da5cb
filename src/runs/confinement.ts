import { homedir } from "node:os";
import { Broker } from "../approvals/broker.ts";
import { mirrorEndpoints } from "../environment/reach.ts";
import type { Enclosure } from "../evidence/command.ts";
import { seesRegistries } from "../evidence/variables.ts";
import type { Resolution } from "../model/request.ts";
import type { Blocked, Role, SandboxPolicy } from "../model/sandbox.ts";
import type { AgentRequest } from "../runtimes/adapter.ts";
import { findDenials } from "../sandbox/denials.ts";
import { Gate, hintFor } from "../sandbox/gate.ts";
import { compilePolicy } from "../sandbox/policy.ts";
import { Sandbox, type SandboxRequest } from "../sandbox/sandbox.ts";
import type { Assignment } from "./port.ts";
import type { RunContext } from "./turn.ts";

const MAX_REPORTED = 20;

export type Extras = Partial<
  Pick<SandboxRequest, "folders" | "programs" | "alias" | "readOnly" | "worktree" | "scratch" | "cache">
> & {
  endpoints?: string[];
};
type Run = Pick<RunContext, "journal" | "port" | "redactor" | "processes">;

/** The sandboxes of one run, and the decisions on where they may connect. */
export class Confinement {
  readonly #assignment: Assignment;
  readonly #run: Run;
  readonly #gate: Gate;
  readonly #broker: Broker;
  readonly #reported = new Set<string>();
  /** Aborts when the open sandbox closes, which withdraws what it still asks. */
  #open = new AbortController();

  constructor(assignment: Assignment, run: Run) {
    const { taskId, runId, launchDigest, settings, worktree } = assignment;
    const { journal, port, redactor } = run;
    this.#assignment = assignment;
    this.#run = run;
    this.#broker = new Broker({
      manifest: { taskId, runId, digest: launchDigest, settings },
      boundary: { worktree: worktree.path, home: homedir(), guardedPaths: [], allowHosts: settings.allowHosts },
      ledger: port,
      redactor,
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
    });
  }

  deliver(id: string, resolution: Resolution): void {
    this.#broker.deliver(id, resolution);
  }

  async enclose(role: Role, { endpoints = [], ...extras }: Extras = {}): Promise<Enclosure> {
    const { worktree, settings, scratch, cache } = this.#assignment;
    const { journal, processes } = this.#run;
    const base = this.#policyFor(role, extras);
    const mirrors = role === "browser" ? [] : mirrorEndpoints(process.env);
    const policy = { ...base, endpoints: [...base.endpoints, ...mirrors, ...endpoints] };
    const open = new AbortController();
    // A browser runs beside the agent. All others run one at a time.
    if (role !== "browser") this.#open = open;
    const sandbox = await Sandbox.open({
      ...{ policy, processes, worktree, scratch, cache, ...extras },
      gate: this.#gate,
      writableGit: role === "setup" || role === "hooks",
      limitMs: settings.timeouts.startup,
      onAttested: (attestation) => journal.add({ kind: "sandbox.attested", payload: { role, ...attestation } }),
    });
    return {
      start: (program) => sandbox.start(program),
      explain: (output) => {
        for (const denial of findDenials(output, sandbox.mounts, policy.network)) this.#report(denial);
      },
      close: () => {
        open.abort();
        for (const blocked of sandbox.close()) this.#report(blocked);
      },
    };
  }

  #policyFor(role: Role, extras: Extras): SandboxPolicy {
    const { home, worktree, settings, turn } = this.#assignment;
    const { sandbox, allowHosts } = settings;
    const planned = role === "agent" && turn?.manifest.sandbox;
    if (planned) return planned.policy;
    if (!sandbox) throw new Error("This task has no sandbox");
    if (role === "browser") {
      const closed = { ...sandbox, network: "allowlist" as const, writePaths: [] };
      return compilePolicy({ home, settings: closed, allowHosts: [] });
    }
    const registries = seesRegistries(this.#assignment, role, extras.worktree);
    return compilePolicy({ home, repository: worktree.repository, settings: sandbox, allowHosts, registries });
  }

  #report(blocked: Blocked): void {
    if (this.#reported.has(blocked.what) || this.#reported.size >= MAX_REPORTED) return;
    this.#reported.add(blocked.what);
    this.#run.journal.add({ kind: "sandbox.blocked", payload: blocked });
  }
}

function connectionRequest(host: string): AgentRequest {
  return {
    kind: "approval",
    title: `Connect to ${host}`,
    sessionId: null,
    toolCallId: null,
    action: { toolKind: "fetch", command: null, cwd: null, paths: [], urls: [host], diffs: [], input: null },
    options: [
      { id: "allow", label: "Allow for this run", effect: "allow", remembered: false },
      { id: "reject", label: "Reject for this run", effect: "reject", remembered: false },
    ],
  };
}
