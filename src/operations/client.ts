import { type Actor, forbidden, isKeptConfined, requireRight } from "../model/actor.ts";
import type { JournalEvent } from "../model/event.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { readFeed } from "../scheduler/wait.ts";
import type { Store } from "../store/store.ts";
import { parseFields, rightFor } from "./input.ts";
import { type InputOf, loadOperation, type OperationName, type OutputOf } from "./table.ts";

interface Limits {
  /** The main checkouts that it may reach. The default is all. */
  scope?: string[];
  /** It may do nothing but read. */
  isReadOnly?: boolean;
}

/** One actor's way to the operations. Every front end calls through one. */
export class Client {
  readonly store: Store;
  readonly actor: Actor;
  readonly #limits: Limits;

  constructor(store: Store, actor: Actor, limits: Limits = {}) {
    this.store = store;
    this.actor = actor;
    this.#limits = limits;
  }

  call<Name extends OperationName>(name: Name, input: InputOf<Name>, signal?: AbortSignal): Promise<OutputOf<Name>> {
    return this.callWith(name, input, signal) as Promise<OutputOf<Name>>;
  }

  /** The same, for input that comes from outside. */
  async callWith(name: OperationName, given: unknown, signal?: AbortSignal): Promise<unknown> {
    const { store, actor } = this;
    const operation = await loadOperation(name);
    const { scope, isReadOnly } = this.#limits;
    requireRight(actor, operation.right);
    if (isReadOnly && operation.right !== "read")
      throw forbidden(actor, "change anything, since it was paired to read");
    const input: Record<string, unknown> = parseFields(operation.input, given);
    if (isKeptConfined(actor) && "sandbox" in operation.input && input.sandbox !== "off") input.sandbox = "required";
    for (const [key, field] of Object.entries(operation.input))
      requireRight(actor, rightFor(field, input[key]) ?? operation.right, key);
    const caller = { actor, signal, scope, isReadOnly };
    if (actor.kind !== "person") await (await import("./reach.ts")).requireReach(store, operation, input, caller);
    // The board schedules by itself, and its pages ask often.
    if (!operation.internal) await schedule(store);
    return operation.run({ ...input, ...caller }, store);
  }

  async *events(
    input: InputOf<"events">,
    options: { follow?: boolean; signal?: AbortSignal } = {},
  ): AsyncGenerator<JournalEvent> {
    yield* readFeed(this.store, await this.call("events", input), options);
  }
}
