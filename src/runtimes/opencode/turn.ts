import * as z from "zod";
import { Deferred, within } from "../../process/time.ts";
import type { TurnEnd } from "../adapter.ts";
import { failureOf, retryNotice, signInRequired } from "../failures.ts";
import { readFault } from "../fault.ts";
import { resetInField } from "../reset-time.ts";
import { listOf, maybe, text } from "../wire.ts";
import type { Context } from "./context.ts";
import { Requests } from "./requests.ts";
import type { ServerEvent } from "./server.ts";
import { failure, messageInfo, Transcript } from "./transcript.ts";

const FIRST_PAGE = 2;
const MAX_BACKOFF_MS = 10 * 60_000;
/** An error that OpenCode did not expect comes after the word that the session is idle. */
const LATE_ERROR_MS = 1000;

const status = z.object({ type: z.string(), attempt: z.number().catch(1), message: text, next: maybe(z.number()) });
type Status = z.infer<typeof status>;
const messageList = listOf(z.object({ info: messageInfo, parts: z.array(z.unknown()) }));

/** What says again what other events have said. */
const CHATTER = /^(session|message|todo|command)\.(?!.*asked$)/;

/** One prompt, from its sending until the session is idle again. */
export class Turn {
  readonly ended: Promise<TurnEnd>;
  /** Resolves when an abort, if one was sent, has been answered. */
  stopped: Promise<unknown> = Promise.resolve();
  readonly #context: Context;
  readonly #sessionId: string;
  readonly #transcript: Transcript;
  readonly #requests: Requests;
  readonly #end = new Deferred<TurnEnd>();
  #phase: "sent" | "busy" | "idle" | "over" = "sent";
  #isCancelled = false;
  /** The stream dropped before the session was seen at work, so it has yet to start, or else its error was lost. */
  #isInDoubt = false;
  #error: z.infer<typeof failure> | undefined;

  constructor(context: Context, sessionId: string, contextSize: number | undefined) {
    this.#context = context;
    this.#sessionId = sessionId;
    this.#transcript = new Transcript(context, sessionId, contextSize);
    this.#requests = new Requests(context, this.#transcript);
    this.ended = this.#end.promise.finally(() => {
      this.#phase = "over";
      this.#requests.withdrawAll();
    });
  }

  /** The session may still be at work, so it is told to stop. */
  fail(error: unknown): void {
    this.cancel();
    this.#end.reject(error);
  }

  cancel(): void {
    if (this.#phase === "busy" && !this.#isCancelled) this.#abort();
    this.#isCancelled = true;
  }

  async onEvent({ type, properties }: ServerEvent): Promise<void> {
    const { sessionID, requestID, reply, info, part } = properties;
    const isLive = this.#phase !== "over";
    if (type === "server.connected") this.#transcript.noteGap();
    // These two count for a subagent's session too, because the turn waits for it.
    if (type.startsWith("message.part.")) this.#context.host.noteProgress();
    if (isLive && type === "session.status") this.#noteRetry(status.safeParse(properties.status).data);
    if (isLive && (type === "server.connected" || (type === "server.heartbeat" && this.#isInDoubt))) {
      await this.#reconcile();
    } else if (isLive && /^(permission|question)\.asked$/.test(type)) this.#ask(properties);
    else if (type === "permission.replied") this.#requests.onClosed(idOf(requestID), reply);
    else if (type === "question.replied") this.#requests.onClosed(idOf(requestID), "once");
    else if (type === "question.rejected") this.#requests.onClosed(idOf(requestID), "reject");
    else if (sessionID !== this.#sessionId) return;
    else if (type === "message.updated") this.#transcript.onMessage(messageInfo.safeParse(info).data);
    else if (type === "message.part.updated") this.#transcript.onPart(part, "stream");
    else if (type === "message.part.delta") this.#transcript.onDelta(properties);
    else if (isLive && type === "session.status") await this.#onStatus(status.safeParse(properties.status).data);
    else if (isLive && type === "session.error") {
      this.#error ??= failure.safeParse(properties.error).data ?? { name: "UnknownError" };
      // At work, the session may recover, as from a full context. Otherwise no word of its being idle follows.
      if (this.#phase !== "busy") this.#conclude();
    } else if (isLive && !CHATTER.test(type)) this.#transcript.onUnknown(type);
  }

  #noteRetry(now: Status | undefined): void {
    if (now?.type !== "retry") return;
    const fault = readFault(now.message);
    const resetsAt = resetInField("retryAt", Math.round(now.next ?? 0), Date.now());
    // The status is left out, and the message is the provider's own. Only a `Retry-After` makes it wait this long.
    const isToldToWait = resetsAt !== undefined && resetsAt > Date.now() + MAX_BACKOFF_MS;
    this.#context.host.emit(
      retryNotice(now.attempt, { ...fault, kind: isToldToWait ? "limit" : fault.kind, resetsAt }),
    );
  }

  async #onStatus(now: Status | undefined): Promise<void> {
    if (now?.type !== "idle") return this.#onBusy();
    // The last changes to a message can follow the word that the session is idle.
    await this.#rereadMessages(this.#transcript.lastMessage?.time.created ?? this.#transcript.since);
    const { finish, error } = this.#transcript.lastMessage ?? {};
    if (finish === "stop" || error || this.#error || this.#isCancelled || this.#requests.hasRejected)
      return this.#conclude();
    this.#phase = "idle";
    void within(LATE_ERROR_MS, this.ended).then(
      () => this.#conclude(),
      () => {},
    );
  }

  #onBusy(): void {
    this.#isInDoubt = false;
    if (this.#phase !== "sent") return;
    this.#phase = "busy";
    // An abort that arrives before the work starts does nothing, so it was held back.
    if (this.#isCancelled) this.#abort();
  }

  /** The status is read first: if it says idle, the messages that are read after it are complete. */
  async #reconcile(): Promise<void> {
    const statuses = await this.#context.server.get("/session/status", z.record(z.string(), status));
    await this.#rereadMessages(this.#transcript.since);
    if ((statuses[this.#sessionId]?.type ?? "idle") !== "idle") {
      this.#onBusy();
      if (!this.#isCancelled) for (const request of await this.#requests.reread()) this.#ask(request);
    } else if (this.#phase === "busy" || this.#isInDoubt || this.#transcript.lastMessage?.finish === "stop") {
      this.#conclude();
    } else this.#isInDoubt = true;
  }

  /** Reads back only as far as it must, because a session's history can be long. */
  async #rereadMessages(since: number, limit = FIRST_PAGE): Promise<void> {
    const messages = await this.#context.server.get(`/session/${this.#sessionId}/message?limit=${limit}`, messageList);
    const isWhole = messages.length < limit || messages.some(({ info }) => info.time.created < since);
    if (!isWhole) return this.#rereadMessages(since, limit * 4);
    for (const { info, parts } of messages) {
      this.#transcript.onMessage(info);
      for (const part of parts) this.#transcript.onPart(part, "history");
    }
  }

  #conclude(): void {
    const { profile } = this.#context;
    const last = this.#transcript.lastMessage;
    const finish = last?.finish ?? "unknown";
    const error = last?.error ?? (finish === "stop" ? undefined : this.#error);
    this.#phase = "over";
    if (!error && finish === "stop") {
      this.#end.resolve({ state: "completed", stopReason: "end_turn" });
    } else if (this.#isCancelled || error?.name === "MessageAbortedError" || (!error && this.#requests.hasRejected)) {
      this.#end.resolve({ state: "interrupted", stopReason: "cancelled" });
    } else if (error) {
      const fault = readFault({ ...error.data, message: error.data?.message ?? error.name });
      this.#end.reject(
        error.name === "ProviderAuthError" ? signInRequired(profile, fault) : failureOf(profile, "the prompt", fault),
      );
    } else this.#end.resolve({ state: "failed", stopReason: finish === "length" ? "max_tokens" : finish });
  }

  #ask(request: unknown): void {
    this.#requests.onAsked(request).catch((error: unknown) => this.fail(error));
  }

  #abort(): void {
    this.stopped = this.#context.server.send("POST", `/session/${this.#sessionId}/abort`, {}).catch(this.#end.reject);
  }
}

function idOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
