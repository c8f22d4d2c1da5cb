import { resolve } from "node:path";
import * as z from "zod";
import { BelayError } from "../../model/error.ts";
import type { PermissionOption } from "../../model/request.ts";
import { TIMED_OUT, within } from "../../process/time.ts";
import type { AgentAnswer, AgentRequest } from "../adapter.ts";
import { actionOf, questionField, questionTitle } from "../neutral.ts";
import { anyObject, listOf, maybe, parseReply, QUIET_LIMIT_MS, text } from "../wire.ts";
import type { Context } from "./context.ts";
import { isGatewayCall } from "./tool-servers.ts";
import { diffsOf, kindOf, pathsOf, toolDetails } from "./tools.ts";
import type { Transcript } from "./transcript.ts";

// There is no "always": it would answer later requests without the broker, and beat the rules that deny them.
const OPTIONS: PermissionOption[] = [
  { id: "once", label: "Allow once", effect: "allow", remembered: false },
  { id: "reject", label: "Reject", effect: "reject", remembered: false },
];

const origin = z.object({
  id: z.string(),
  sessionID: z.string(),
  tool: maybe(z.object({ messageID: z.string(), callID: z.string() })),
});
const permission = origin.extend({
  permission: z.string(),
  patterns: listOf(z.string()).catch([]),
  metadata: anyObject.catch({}),
});
const question = z.object({
  question: z.string(),
  options: listOf(z.object({ label: z.string(), description: text })).catch([]),
  multiple: maybe(z.boolean()),
  custom: maybe(z.boolean()),
});
const questions = origin.extend({ questions: z.array(question) });
const anyRequest = z.union([permission, questions]);
type OpenRequest = z.infer<typeof anyRequest>;

/** One turn's permission requests and questions. Each is put to the host once, and answered once. */
export class Requests {
  /** A rejection makes OpenCode drop its other requests, and end the turn. */
  hasRejected = false;
  readonly #known = new Map<string, { withdrawal: AbortController; sent?: "once" | "reject" }>();
  readonly #context: Context;
  readonly #transcript: Transcript;

  constructor(context: Context, transcript: Transcript) {
    this.#context = context;
    this.#transcript = transcript;
  }

  /** Resolves when the request is answered or withdrawn. */
  async onAsked(value: unknown): Promise<void> {
    const asked = parseReply(this.#context.profile, "the prompt", anyRequest, value);
    if (this.#known.has(asked.id)) return;
    const withdrawal = new AbortController();
    this.#known.set(asked.id, { withdrawal });
    const request = "questions" in asked ? readQuestions(asked) : await this.#readPermission(asked);
    const answer = await this.#context.host.ask(request, withdrawal.signal);
    if (withdrawal.signal.aborted) return;
    const { sent, path, body } = replyTo(asked, answer);
    this.#known.set(asked.id, { withdrawal, sent });
    this.hasRejected ||= sent === "reject";
    const command = request.kind === "approval" && sent === "once" && request.action.command;
    if (command && "permission" in asked && asked.permission === "bash") this.#context.shell.admit(command);
    await this.#context.server.send("POST", path, body).catch((error: unknown) => {
      const wasRefused = error instanceof BelayError && error.code === "agent-error";
      if (!(wasRefused && this.hasRejected)) throw error;
    });
  }

  /** Throws if the answer was not Belay's. `reply` is undefined if the request is only known to be gone. */
  onClosed(id: string, reply: unknown): void {
    const { withdrawal, sent } = this.#known.get(id) ?? {};
    withdrawal?.abort();
    if ((sent && sent === (reply ?? sent)) || (this.hasRejected && (reply ?? "reject") === "reject")) return;
    const message = `A request from ${this.#context.profile.label} was answered, but not by Belay.`;
    throw new BelayError("permission-bypassed", message, "review the task's changes, and the agent's plugins.");
  }

  /** Closes what the server no longer holds, and returns what it does. */
  async reread(): Promise<unknown[]> {
    const lists = ["/permission", "/question"].map((path) => this.#context.server.get(path, z.array(anyObject)));
    const open = (await Promise.all(lists)).flat();
    for (const [id, { withdrawal }] of this.#known) {
      if (!withdrawal.signal.aborted && !open.some((request) => request.id === id)) this.onClosed(id, undefined);
    }
    return open;
  }

  /** An abort leaves its requests listed, and sends no word of them. */
  withdrawAll(): void {
    for (const { withdrawal } of this.#known.values()) withdrawal.abort();
  }

  async #readPermission(asked: z.infer<typeof permission>): Promise<AgentRequest> {
    const { cwd, toolServers = [] } = this.#context;
    const { permission: name, patterns, metadata, tool } = asked;
    // A subagent's calls are in no transcript.
    const found =
      tool &&
      asked.sessionID === this.#transcript.sessionId &&
      (await within(QUIET_LIMIT_MS, this.#transcript.call(tool.messageID, tool.callID)));
    const call = found === TIMED_OUT || !found ? undefined : found;
    const details = toolDetails.parse({ ...call?.state.input, ...metadata });
    const isOutside = name === "external_directory";
    const toolKind = kindOf(isOutside ? (call?.tool ?? "") : name);
    // The patterns of a command are only its parts, without their order and their directory.
    const command = toolKind === "execute" ? (details.command ?? patterns.join("\n")) : null;
    const named = pathsOf(details, cwd);
    const hasPaths = isOutside || toolKind === "edit" || name === "read";
    const paths = hasPaths && named.length === 0 ? patterns.map((path) => resolve(cwd, path)) : named;
    const diffs = diffsOf(details, cwd);
    if (tool && diffs.length > 0) this.#transcript.proposedDiffs.set(tool.callID, diffs);
    const subject = `${isOutside ? "reach outside the worktree:" : name} ${patterns.filter((one) => one !== "*").join(", ")}`;
    return {
      kind: "approval",
      title: (!isOutside && command) || subject.trim(),
      sessionId: asked.sessionID,
      toolCallId: tool?.callID ?? null,
      options: OPTIONS,
      gated: isGatewayCall(toolServers, name, call?.tool),
      action: actionOf({
        toolKind,
        command,
        cwd: command === null ? null : resolve(cwd, details.workdir ?? ""),
        paths,
        urls: details.url ? [details.url] : [],
        diffs,
        input: call?.state.input ?? metadata,
      }),
    };
  }
}

function readQuestions({ questions: asked, sessionID, tool }: z.infer<typeof questions>): AgentRequest {
  const fields = asked.map(({ question: label, options, multiple, custom }, index) =>
    questionField({ name: nameOf(index), label, choices: options, multiple, open: custom !== false }),
  );
  return {
    kind: "question",
    title: questionTitle(fields),
    sessionId: sessionID,
    toolCallId: tool?.callID ?? null,
    fields,
  };
}

const nameOf = (index: number): string => `question_${index + 1}`;

function replyTo(asked: OpenRequest, answer: AgentAnswer): { sent: "once" | "reject"; path: string; body: object } {
  const id = encodeURIComponent(asked.id.toWellFormed());
  if (!("questions" in asked)) {
    const reply = answer.type === "option" && answer.id === "once" ? "once" : "reject";
    return {
      sent: reply,
      path: `/permission/${id}/reply`,
      body: { reply, ...(answer.why && { message: answer.why }) },
    };
  }
  if (answer.type !== "values") return { sent: "reject", path: `/question/${id}/reject`, body: {} };
  const answers = asked.questions.map((_, index) => [answer.values[nameOf(index)] ?? []].flat().map(String));
  return { sent: "once", path: `/question/${id}/reply`, body: { answers } };
}
