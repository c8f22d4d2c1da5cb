import { ignore, logged } from "../diagnostics/log.ts";
import type { Entry } from "../model/event.ts";
import type { Decision, Request } from "../model/request.ts";
import { agentCallId, card, ownCallId } from "./cards.ts";
import type { SessionContext } from "./context.ts";
import { explain } from "./errors.ts";
import { readForm, schemaOf } from "./form.ts";
import { describeApproval, optionsOf, readSelection } from "./permission.ts";
import type { Updates } from "./updates.ts";

/** A program that answers by itself would otherwise be asked for ever. */
const ATTEMPTS = 3;

interface Asked {
  withdrawal: AbortController;
  /** The tool call that it is shown on, once it is. */
  toolCallId?: string;
  /** This editor's decision was the one that counted. It settles when that is known. */
  hasWon?: Promise<boolean>;
}

/** Puts a task's pending requests to the editor. The store says which decision is first. */
export class Requests {
  /** A stop settles all requests, so nobody need be told where to answer them. */
  isStopping = false;
  readonly #context: SessionContext;
  readonly #updates: Updates;
  readonly #worktree: string;
  readonly #asked = new Map<string, Asked>();

  constructor(context: SessionContext, updates: Updates, worktree: string) {
    this.#context = context;
    this.#updates = updates;
    this.#worktree = worktree;
  }

  /** It does not wait for the answer, since the run goes on meanwhile and somebody else may decide. */
  open(request: Request): void {
    if (request.status !== "pending" || this.#asked.has(request.id)) return;
    const asked = { withdrawal: new AbortController() };
    this.#asked.set(request.id, asked);
    this.#put(request, asked).catch(logged("asking an editor"));
  }

  /** Returns whether the request had been put to the editor, which then has been told how it ended. */
  async close({ id, title, status, actor, reason }: Entry<"request.closed">["payload"]): Promise<boolean> {
    const asked = this.#asked.get(id);
    if (!asked) return false;
    this.#asked.delete(id);
    asked.withdrawal.abort();
    const { update } = this.#context;
    const { toolCallId } = asked;
    const isAllowed = status === "approved" || status === "answered";
    if (toolCallId) {
      const allowed = toolCallId === ownCallId(id) ? "completed" : "in_progress";
      await update({ sessionUpdate: "tool_call_update", toolCallId, status: isAllowed ? allowed : "failed" });
    }
    if (await asked.hasWon) return true;
    const where = actor ? ` elsewhere (${actor.name})` : "";
    await update(card(`request ${id} was ${status}${where}, so it needs no answer here`, `${title}\n${reason ?? ""}`));
    return true;
  }

  async #put(request: Request, asked: Asked): Promise<void> {
    const { belay, wording, update, closed } = this.#context;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const decision = await this.#ask(request, asked).catch(ignore("a request that failed decides nothing"));
      if (closed.aborted && !decision) return;
      if (!decision) break;
      const refused = belay.call("decide", { request: request.id, decision }).then(
        () => undefined,
        (error: unknown) => explain(error, wording),
      );
      asked.hasWon = refused.then((problem) => !problem);
      const problem = await refused;
      if (!problem) return;
      if (problem.code === "already-decided")
        return update(card(`your answer came second, and was ignored. ${problem.message}`));
      await update(card(problem.message, problem.hint, { status: "failed" }));
    }
    if (asked.withdrawal.signal.aborted || this.isStopping) return;
    const title = `request ${request.id} waits for you on the board or in a terminal`;
    await update(card(title, `${request.title}\n${wording.howToDecide(request)}`));
  }

  async #ask(request: Request, asked: Asked): Promise<Decision | undefined> {
    const { ask, update, abilities } = this.#context;
    const { signal } = asked.withdrawal;
    if (request.kind !== "approval") {
      const { title, fields } = request;
      // The protocol forbids asking for a secret in a form.
      if (!abilities.forms || fields.some(({ secret }) => secret)) return undefined;
      const form = { mode: "form", message: title, requestedSchema: schemaOf(fields) };
      return readForm(fields, await ask("elicitation/create", form, signal));
    }
    const agents = request.toolCallId !== null && agentCallId(request.runId, request.toolCallId);
    const isShown = agents && this.#updates.knows(agents);
    const toolCallId = asked.toolCallId ?? (isShown ? agents : ownCallId(request.id));
    const toolCall = { toolCallId, ...describeApproval(request, this.#worktree) };
    const isNew = !isShown && !asked.toolCallId;
    asked.toolCallId = toolCallId;
    if (isNew) await update({ sessionUpdate: "tool_call", ...toolCall });
    const reply = await ask("session/request_permission", { toolCall, options: optionsOf(request) }, signal);
    return readSelection(request, reply);
  }
}
