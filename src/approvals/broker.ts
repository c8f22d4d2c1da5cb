import { digest } from "../model/digest.ts";
import { newId } from "../model/id.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import type { ApprovalSubject, Field, FormSubject, RequestRecord, Resolution } from "../model/request.ts";
import { isConfined } from "../model/sandbox.ts";
import { allowsUnasked } from "../model/task.ts";
import { formatDuration } from "../model/wording.ts";
import { TIMED_OUT, within } from "../process/time.ts";
import type { AgentAnswer, AgentRequest } from "../runtimes/adapter.ts";
import { type Redactor, withoutPlaceholders } from "../secrets/redactor.ts";
import type { Boundary } from "./policy/paths.ts";
import { CLASSES, decideByPreset, GATED } from "./presets.ts";

const MAX_QUOTED = 200;

/** Where requests are made durable. */
export interface RequestLedger {
  /** With a resolution, the request is never seen pending. */
  openRequest(record: RequestRecord, resolution: Resolution | null): Promise<void>;
  /** Does nothing if the request is already resolved. */
  closeRequest(id: string, resolution: Resolution): Promise<void>;
}

/** Why a request was rejected, worded for the agent. */
export interface Rejection {
  text: string;
  byPerson: boolean;
}

interface BrokerOptions {
  manifest: Pick<LaunchManifest, "taskId" | "runId" | "digest" | "settings">;
  boundary: Boundary;
  ledger: RequestLedger;
  redactor: Redactor;
  /** Called just before the agent gets its answer. */
  onRejected?(rejection: Rejection): void;
}

/** Turns an agent's requests into records, and the one decision on each record into the agent's answer. */
export class Broker {
  /** Whether the agent's latest request was rejected. Some agents end their turn on that. */
  lastWasRejected = false;
  readonly #options: BrokerOptions;
  readonly #waiting = new Map<string, (resolution: Resolution) => void>();
  #closedBecause: string | undefined;

  constructor(options: BrokerOptions) {
    this.#options = options;
  }

  /** `objection` is for a request that Belay makes itself, and has judged already. */
  async ask(request: AgentRequest, withdrawn: AbortSignal, objection?: string): Promise<AgentAnswer> {
    const { manifest, ledger } = this.#options;
    const subject = await this.#subjectOf(request, objection);
    const excuse = await this.#excuseFor(request);
    const record = this.#recordOf(request, subject);
    let resolution = this.#closedBecause
      ? cancelled(this.#closedBecause)
      : decideByPreset(manifest.settings.approvals, subject, excuse);
    if (resolution) await ledger.openRequest(record, resolution);
    else resolution = await this.#putToPerson(record, withdrawn);
    this.lastWasRejected = resolution.status === "rejected";
    // Once a turn is being stopped, not even a decision that won the race may start anything.
    if (this.#closedBecause) return { type: "cancelled" };
    const rejection = rejectionOf(record.title, resolution);
    // The gateway puts it into the result of the call.
    if (rejection && !(request.kind === "approval" && request.leaves)) this.#options.onRejected?.(rejection);
    return { ...toAnswer(request, resolution), ...(rejection && { why: rejection.text }) };
  }

  /** Passes on a resolution that the ledger holds. */
  deliver(id: string, resolution: Resolution): void {
    this.#waiting.get(id)?.(resolution);
  }

  /** Cancels what is pending, and whatever the agent asks from now on. */
  async close(reason: string): Promise<void> {
    this.#closedBecause ??= reason;
    const ids = [...this.#waiting.keys()];
    for (const id of ids) this.deliver(id, cancelled(reason));
    for (const id of ids) await this.#options.ledger.closeRequest(id, cancelled(reason));
  }

  async #putToPerson(record: RequestRecord, withdrawn: AbortSignal): Promise<Resolution> {
    const { manifest, ledger } = this.#options;
    const limit = manifest.settings.timeouts.request;
    const decided = new Promise<Resolution>((resolve) => this.#waiting.set(record.id, resolve));
    try {
      await ledger.openRequest(record, null);
      const first = await within(limit, decided, withdrawn);
      const expired = {
        status: "expired",
        by: "belay",
        reason: `nobody decided within ${formatDuration(limit)}`,
      } as const;
      if (first === TIMED_OUT) await ledger.closeRequest(record.id, expired);
      if (first === undefined) await ledger.closeRequest(record.id, cancelled("the agent withdrew it"));
      // A person may have been quicker, so the answer is whatever the ledger delivers.
      return await decided;
    } finally {
      this.#waiting.delete(record.id);
    }
  }

  /** Why nobody need be asked about a request. */
  async #excuseFor(request: AgentRequest): Promise<string | undefined> {
    const { boundary } = this.#options;
    if (request.kind !== "approval") return undefined;
    if (request.gated) return GATED;
    if (!boundary.readable?.length) return undefined;
    const { onlyReadsGiven } = await import("./policy/reading.ts");
    return onlyReadsGiven(request.action, boundary) ? "Belay gave it these files to read" : undefined;
  }

  async #subjectOf(request: AgentRequest, objection?: string): Promise<ApprovalSubject | FormSubject> {
    const { boundary, redactor, manifest } = this.#options;
    if (request.kind !== "approval") return { kind: request.kind, fields: withoutSecrets(request.fields, redactor) };
    const { action, options, host, leaves, plan, prompt } = request;
    const { sandbox, approvals } = manifest.settings;
    const isContained = isConfined(sandbox) && allowsUnasked(approvals);
    // Loaded on first use: it brings a shell parser, which is most of a supervisor's code.
    const { findObjection, findWayOut } = await import("./policy/policy.ts");
    return {
      kind: "approval",
      action,
      options,
      ...CLASSES[action.toolKind],
      objection: objection ?? (isContained ? findWayOut : findObjection)(action, boundary),
      ...(host && { host }),
      ...(leaves && { leaves }),
      ...(plan && { plan }),
      ...(prompt && { prompt }),
    };
  }

  #recordOf(request: AgentRequest, subject: ApprovalSubject | FormSubject): RequestRecord {
    const { manifest, redactor } = this.#options;
    const { taskId, runId, digest: launchDigest } = manifest;
    const now = Date.now();
    return redactor.data({
      id: newId(6),
      title: request.title,
      ...subject,
      sessionId: request.sessionId,
      toolCallId: request.toolCallId,
      launchDigest,
      digest: digest({ taskId, runId, launchDigest, request: JSON.stringify(request) }),
      createdAt: new Date(now).toISOString(),
      expiresAt: new Date(now + manifest.settings.timeouts.request).toISOString(),
    });
  }
}

/** The preset `deny` needs no word, since the agent's briefing says that every request is rejected. */
function rejectionOf(title: string, { status, by, reason }: Resolution): Rejection | undefined {
  if (status !== "rejected" || !reason || by === "preset") return undefined;
  const request = JSON.stringify(title.slice(0, MAX_QUOTED));
  const byPerson = by === "person";
  const text = byPerson
    ? `The user rejected ${request}, and said: ${reason}`
    : `Belay's policy rejected ${request}, because ${reason}.`;
  return { text: withoutPlaceholders(text), byPerson };
}

function cancelled(reason: string): Resolution {
  return { status: "cancelled", by: "belay", reason };
}

/** A stored name, choice or default goes back to the agent, so one that redaction would change is left out. */
function withoutSecrets(fields: Field[], redactor: Redactor): Field[] {
  return fields
    .filter(({ name }) => !redactor.finds(name))
    .map((field) => ({
      ...field,
      choices: field.choices.filter(({ value }) => !redactor.finds(value)),
      default: redactor.finds(String(field.default)) ? undefined : field.default,
    }));
}

/** Options are taken by position from the live request, so the agent gets its own id back, never a redacted one. */
function toAnswer(request: AgentRequest, { status, option, answers }: Resolution): AgentAnswer {
  if (request.kind === "approval") {
    const id = option === undefined ? undefined : request.options[option]?.id;
    return id === undefined ? { type: "cancelled" } : { type: "option", id };
  }
  if (answers) return { type: "values", values: answers };
  return { type: status === "rejected" ? "declined" : "cancelled" };
}
