import { isRefusal } from "../model/error.ts";
import type { Task } from "../model/task.ts";
import { reachedAgent } from "../runs/session.ts";
import { INTERNAL_ERROR, RpcError } from "../runtimes/json-rpc.ts";
import { type RunRecord, runsOf } from "../store/runs.ts";
import { editingRuns } from "../tasks/history.ts";
import { heldBack } from "../tasks/unsent.ts";
import { card } from "./cards.ts";
import type { SessionContext } from "./context.ts";
import type { Message } from "./prompt.ts";

/** Sends a task's later prompts. An editor shows every prompt as sent, so this speaks up when the agent lacks one. */
export class FollowUps {
  readonly #context: SessionContext;
  readonly #taskId: string;
  /** The run of the prompt that is being answered. */
  #awaited: string | undefined;
  /** A run whose prompt the agent never had, and which the person has chosen to do without. */
  #givenUp: string | undefined;

  constructor(context: SessionContext, taskId: string) {
    this.#context = context;
    this.#taskId = taskId;
  }

  async send(message: Message & { plan: boolean | undefined }, signal: AbortSignal): Promise<Task> {
    const { belay, update } = this.#context;
    this.#refuseToPassOver(message.prompt);
    const input = { ...message, task: this.#taskId };
    const task = await belay.call("send", input, signal).catch(async (error: unknown) => {
      if (!isRefusal(error) || error.code !== "nothing-to-follow") throw error;
      // The first prompt may have failed only just now.
      this.#refuseToPassOver(message.prompt);
      const replaced = await belay.call("send", { ...input, newSession: true }, signal);
      await update(card("the agent never had the first prompt, so this one takes its place"));
      return replaced;
    });
    this.#awaited = this.#runs().findLast(
      ({ job }) => job.purpose === "edit" && job.actor?.name === belay.actor.name,
    )?.id;
    return task;
  }

  /** For when the task is at rest. It throws if the prompt was held back, since the last run is then not its answer. */
  async conclude(wasCancelled: boolean): Promise<void> {
    const { belay, update } = this.#context;
    const isHeld = heldBack(belay.store, this.#taskId).some(({ id }) => id === this.#awaited);
    this.#awaited = undefined;
    if (wasCancelled) this.#givenUp = missedTurn(this.#runs())?.id;
    if (!isHeld) return;
    const remedy = "It is kept. /retry sends it, after the turn before it if that did not complete.";
    if (wasCancelled) return update(card("your prompt was not sent", remedy, { status: "failed" }));
    const why = "because the run before it was a plan, failed or was stopped";
    throw new RpcError(INTERNAL_ERROR, `Your prompt was not sent, ${why}. ${remedy}`);
  }

  /** A new prompt takes the place of one that the agent never had, and "try again" would be all that it gets. */
  #refuseToPassOver(prompt: string): void {
    const runs = this.#runs();
    const missed = missedTurn(runs);
    if (!missed || missed.id === this.#givenUp || missed.prompt === prompt) return;
    const isFirst = !runs.some(reachedAgent);
    // A prompt that can never be sent must not end a conversation.
    if (!isFirst) this.#givenUp = missed.id;
    const which = isFirst ? "the task's first prompt" : "the one before it";
    const otherwise = isFirst ? "open a new session" : "send this again";
    const remedy = `/retry sends that one. To do without it, ${otherwise}.`;
    throw new RpcError(INTERNAL_ERROR, `Your prompt was not sent, because the agent has not had ${which}. ${remedy}`);
  }

  #runs(): RunRecord[] {
    return runsOf(this.#context.belay.store, this.#taskId);
  }
}

/** The turn that a follow-up would replace although the agent never had it, and that a retry can still send. */
function missedTurn(runs: RunRecord[]): RunRecord | undefined {
  const { latest, unsent } = editingRuns(runs);
  const turn = latest ?? unsent[0];
  if (!turn?.endedAt || turn.superseded || turn.outcome?.state === "completed" || reachedAgent(turn)) return undefined;
  const isErased = turn.promptSent && !turn.promptIsExact;
  const isBelays = turn.job.purpose === "edit" && turn.job.fix > 0;
  return isErased || isBelays ? undefined : turn;
}
