import { ignore, logged } from "../diagnostics/log.ts";
import type { Entry } from "../model/event.ts";
import type { Decision, Request } from "../model/request.ts";
import { quoted } from "../model/wording.ts";
import { card, ownCallId } from "./cards.ts";
import type { SessionContext } from "./context.ts";
import { explain } from "./errors.ts";
import { readForm, schemaOf } from "./form.ts";
import { describeApproval, optionsOf, readSelection } from "./permission.ts";

/** A program that answers by itself would otherwise be asked for ever. */
const ATTEMPTS = 3;

interface Asked {
  withdrawal: AbortController;
  /** The editor has been sent its card. */
  hasCard?: boolean;
  /** This editor's decision was the one that counted. It settles when that is known. */
  hasWon?: Promise<boolean>;
}

/** Puts a task's pending requests to the editor. The store says which decision is first. */
export class Requests {
  /** A stop settles all requests, so nobody need be told where to answer them. */
  isStopping = false;
  readonly #context: SessionContext;
  readonly #worktree: string;
  readonly #asked = new Map<string, Asked>();

  constructor(context: SessionContext, worktree: string) {
    this.#context = context;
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
    if (asked.hasCard) {
      const outcome = status === "approved" ? "completed" : "failed";
      await update({ sessionUpdate: "tool_call_update", toolCallId: ownCallId(id), status: outcome });
    }
    if (await asked.hasWon) return true;
    const where = actor ? ` elsewhere (${actor.name})` : "";
    await update(
      card(`request ${id} was ${status}${where}, so it needs no answer here`, `${quoted(title)}\n${reason ?? ""}`),
    );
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
      await update(card("your answer was refused", `${problem.message}\n${problem.hint}`, { status: "failed" }));
    }
    if (asked.withdrawal.signal.aborted || this.isStopping) return;
    const title = `request ${request.id} waits for you on the board or in a terminal`;
    await update(card(title, `${quoted(request.title)}\n${wording.howToDecide(request)}`));
  }

  async #ask(request: Request, asked: Asked): Promise<Decision | undefined> {
    const { ask, update, abilities } = this.#context;
    const { signal } = asked.withdrawal;
    if (request.kind !== "approval") {
      const { title, fields } = request;
      // The protocol forbids asking for a secret in a form.
      if (!abilities.forms || fields.some(({ secret }) => secret)) return undefined;
      const form = { mode: "form", message: `The agent asks:\n${quoted(title)}`, requestedSchema: schemaOf(fields) };
      return readForm(fields, await ask("elicitation/create", form, signal));
    }
    // Never the card of the agent's own call, which the agent could rewrite while the person decides.
    const toolCall = { toolCallId: ownCallId(request.id), ...describeApproval(request, this.#worktree) };
    if (!asked.hasCard) {
      asked.hasCard = true;
      await update({ sessionUpdate: "tool_call", ...toolCall });
    }
    const reply = await ask("session/request_permission", { toolCall, options: optionsOf(request) }, signal);
    return readSelection(request, reply);
  }
}
