import { type Actor, requireRight } from "../model/actor.ts";
import type { JournalEvent } from "../model/event.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { readFeed } from "../scheduler/wait.ts";
import type { Store } from "../store/store.ts";
import { parseFields, rightFor } from "./input.ts";
import { type InputOf, loadOperation, type OperationName, type OutputOf } from "./table.ts";

/** One actor's way to the operations. Every front end calls through one. */
export class Client {
  readonly store: Store;
  readonly actor: Actor;

  constructor(store: Store, actor: Actor) {
    this.store = store;
    this.actor = actor;
  }

  call<Name extends OperationName>(name: Name, input: InputOf<Name>, signal?: AbortSignal): Promise<OutputOf<Name>> {
    return this.callWith(name, input, signal) as Promise<OutputOf<Name>>;
  }

  /** The same, for input that comes from outside. */
  async callWith(name: OperationName, given: unknown, signal?: AbortSignal): Promise<unknown> {
    const { store, actor } = this;
    const operation = await loadOperation(name);
    const input = parseFields(operation.input, given);
    requireRight(actor, operation.right);
    for (const [key, field] of Object.entries(operation.input))
      requireRight(actor, rightFor(field, input[key]) ?? operation.right, key);
    // The board schedules by itself, and its pages ask often.
    if (!operation.internal) await schedule(store);
    return operation.run({ ...input, actor, signal }, store);
  }

  async *events(
    input: InputOf<"events">,
    options: { follow?: boolean; signal?: AbortSignal } = {},
  ): AsyncGenerator<JournalEvent> {
    yield* readFeed(this.store, await this.call("events", input), options);
  }
}
