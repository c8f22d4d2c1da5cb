import type { Entry, EventKind } from "../model/event.ts";
import type { AgentEntry } from "../runtimes/adapter.ts";
import { type Fault, lastLines, readFault } from "../runtimes/fault.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { RedactedStream } from "../secrets/stream.ts";

/** Time is counted in ticks and not by the clock, so that a laptop's sleep is no silence. */
const TICK_MS = 500;
const SILENT_MS = 30_000;
/** Long enough for a limit by the minute to pass twice. */
const DEFAULT_PATIENCE_MS = 120_000;
const KEPT_STDERR = 4096;
const SHOWN_LINES = 3;

/** What only a model that answers can cause. */
const ANSWERS: EventKind[] = [
  "message.delta",
  "thought.delta",
  "plan.updated",
  "tool.started",
  "tool.updated",
  "tool.output",
  "tool.finished",
];

export type Limit = Omit<Fault, "kind">;

interface WatchOptions {
  redactor: Redactor;
  /** How long the agent may wait for a limit to pass. */
  patienceMs: number | undefined;
  record(entry: Entry): void;
  /** Called once, when a limit has stopped the agent for good. */
  giveUp(limit: Limit): void;
}

/** Watches a turn for the two things that no agent reports: that it has gone silent, and that it is stuck at a limit. */
export class TurnWatch {
  readonly #options: WatchOptions;
  readonly #patienceMs: number;
  readonly #stream: RedactedStream;
  readonly #runningTools = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #now = 0;
  #decisions = 0;
  #hasAnswered = false;
  #heard = { at: 0, date: Date.now() };
  #silence: { at: number; stderr: string } | undefined;
  #stderr = "";
  #unreadStderr = "";
  /** A limit that the agent has named, and has not got past. */
  #stuck: { limit: Limit; since: number; date: number; deadline: number; isExhausted: boolean } | undefined;
  #lastLimit: Limit | undefined;

  constructor(options: WatchOptions) {
    this.#options = options;
    this.#patienceMs = options.patienceMs ?? DEFAULT_PATIENCE_MS;
    this.#stream = new RedactedStream(options.redactor);
  }

  /** For when the prompt is sent. What the agent wrote while it started explains no later silence. */
  start(): void {
    this.#stderr = "";
    this.onProgress();
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#hear();
  }

  /** The limit at which the agent stands, which explains a failure that has no other reason. */
  currentLimit(): Limit | undefined {
    this.#readStderr();
    return this.#stuck?.limit;
  }

  /** The limit that kept the agent from doing anything at all. */
  limitOfEmptyTurn(): Limit | undefined {
    this.#readStderr();
    return this.#hasAnswered ? undefined : this.#lastLimit;
  }

  onEntry({ kind, payload }: AgentEntry): void {
    if (kind === "tool.started") this.#runningTools.add(payload.toolCallId);
    if (kind === "tool.finished") this.#runningTools.delete(payload.toolCallId);
    if (kind === "agent.notice") this.#hear();
    if (kind === "agent.notice" && payload.limit)
      this.#onLimit({ text: payload.text, resetsAt: Date.parse(payload.limit.resetsAt ?? "") || undefined });
    if (kind === "usage.updated") this.onProgress();
    if (!ANSWERS.includes(kind) && !(kind === "usage.updated" && payload.tokens?.output)) return;
    this.#hasAnswered = true;
    this.onProgress();
  }

  onStderr(text: string): void {
    this.#addStderr(this.#stream.write(text));
  }

  onProgress(): void {
    this.#hear();
    this.#stuck = undefined;
    this.#unreadStderr = "";
  }

  /** An agent that waits for a decision is neither silent nor stuck. */
  async during<T>(decision: Promise<T>): Promise<T> {
    this.#decisions++;
    this.onProgress();
    try {
      return await decision;
    } finally {
      this.#decisions--;
      this.onProgress();
    }
  }

  #tick(): void {
    if (this.#decisions > 0) return;
    this.#now += TICK_MS;
    this.#readStderr();
    // A tool that is at work explains a silence, though not a limit that is met again and again.
    if (this.#stuck && this.#runningTools.size > 0) this.#stuck.deadline += TICK_MS;
    if (this.#stuck && (this.#stuck.isExhausted || this.#now >= this.#stuck.deadline)) {
      clearInterval(this.#timer);
      const { text, resetsAt = 0 } = this.#stuck.limit;
      // A near time was only that of its next attempt.
      this.#options.giveUp({ text, resetsAt: resetsAt > this.#stuck.date + this.#patienceMs ? resetsAt : undefined });
    } else if (this.#now - this.#heard.at >= SILENT_MS) this.#recordSilence();
  }

  #onLimit(limit: Limit): void {
    const since = this.#stuck?.since ?? this.#now;
    const known = { ...limit, resetsAt: limit.resetsAt ?? this.#stuck?.limit.resetsAt };
    const wait = Math.max(0, (known.resetsAt ?? 0) - Date.now());
    // Even a far-off reset may be that of another model, such as the one for titles, so silence must confirm it.
    const allowed = wait > this.#patienceMs ? Math.min(SILENT_MS, this.#patienceMs) : wait + this.#patienceMs;
    const isExhausted = this.#now - since >= this.#patienceMs;
    this.#stuck = { limit: known, since, date: Date.now(), deadline: this.#now + allowed, isExhausted };
    this.#lastLimit = known;
  }

  #addStderr(text: string): void {
    this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
    // A command may share the agent's standard error, and may print anything.
    if (this.#runningTools.size === 0) this.#unreadStderr = (this.#unreadStderr + text).slice(-KEPT_STDERR);
  }

  #readStderr(): void {
    this.#addStderr(this.#stream.pause());
    const text = this.#unreadStderr;
    this.#unreadStderr = "";
    const fault = text && readFault(text);
    if (fault && fault.kind === "limit") this.#onLimit({ ...fault, text: lastLines(text, SHOWN_LINES) });
  }

  #recordSilence(): void {
    const last = this.#silence;
    // An agent may log for hours, so each update waits a quarter as long as the silence has lasted.
    if (last && this.#now - last.at < (this.#now - this.#heard.at) / 4) return;
    const stderr = lastLines(this.#stderr, SHOWN_LINES);
    if (stderr === last?.stderr) return;
    this.#silence = { at: this.#now, stderr };
    this.#options.record({
      kind: "silence.observed",
      payload: { since: new Date(this.#heard.date).toISOString(), stderr },
    });
  }

  #hear(): void {
    this.#heard = { at: this.#now, date: Date.now() };
    if (this.#silence) this.#options.record({ kind: "silence.ended", payload: {} });
    this.#silence = undefined;
  }
}
