import { toProblem } from "../model/error.ts";
import type { Agent } from "../runtimes/agent.ts";
import type { Journal } from "./journal.ts";
import type { Message } from "./port.ts";

/** The follow-ups that join one turn, sent in order. Each ends up read, returned, or unknown and never sent again. */
export class Steering {
  readonly #agent: Agent;
  readonly #journal: Journal;
  readonly #unread = new Set<string>();
  #sent: Promise<void> = Promise.resolve();
  open = true;

  constructor(agent: Agent, journal: Journal) {
    this.#agent = agent;
    this.#journal = journal;
  }

  /** Rejects if the agent may or may not have got it. */
  send(id: string, { parts }: Message): Promise<void> {
    const agent = this.#agent;
    const onRead = (): void => {
      if (this.#unread.delete(id)) this.#journal.add({ kind: "steer.read", payload: { id } });
    };
    this.#sent = this.#sent.then(async () => {
      this.#unread.add(id);
      if (!this.open || !agent.takes(parts)) return this.#return(id);
      try {
        await agent.mutate("a steer", async () => agent.connection.steer?.(parts, onRead));
        this.#journal.add({ kind: "steer.accepted", payload: { id } });
      } catch (error) {
        if (toProblem(error).code !== "agent-error") throw error;
        this.#return(id);
      }
    });
    return this.#sent;
  }

  /** For a turn that the agent itself has ended, which proves that it will read no more. */
  async returnUnread(): Promise<void> {
    await this.#sent;
    for (const id of this.#unread) this.#return(id);
  }

  #return(id: string): void {
    if (this.#unread.delete(id)) this.#journal.add({ kind: "steer.returned", payload: { id } });
  }
}
