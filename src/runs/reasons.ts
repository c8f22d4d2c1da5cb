import type { Rejection } from "../approvals/broker.ts";
import type { AgentConnection } from "../runtimes/adapter.ts";

/** An agent that keeps asking for what is rejected must not be kept going for ever. */
const MAX_PROMPTS = 3;

/** Tells an agent why its requests were rejected: in its turn where it can be told, and otherwise as soon as possible. */
export class Reasons {
  readonly #untold: Rejection[] = [];
  readonly #telling: Promise<void>[] = [];
  #prompts = 0;

  tell(connection: AgentConnection, rejection: Rejection, inAnswer: boolean): void {
    // What the agent could not be told now, it is told later.
    const told = connection.explainRejection?.(rejection.text, inAnswer).catch(() => false) ?? Promise.resolve(false);
    this.#telling.push(told.then((heard) => void (heard || this.#untold.push(rejection))));
  }

  /** A prompt with which the turn goes on. It is worth one if a person gave a reason, or a rejection ended the turn. */
  async promptAfter(cutShort: boolean): Promise<string | undefined> {
    await Promise.all(this.#telling);
    const isWanted = this.#untold.some(({ byPerson }) => byPerson || cutShort);
    if (!isWanted || this.#prompts++ >= MAX_PROMPTS) return undefined;
    return [...this.takeUntold(), "Go on with the task accordingly."].join("\n");
  }

  takeUntold(): string[] {
    return [...new Set(this.#untold.splice(0).map(({ text }) => text))];
  }
}
