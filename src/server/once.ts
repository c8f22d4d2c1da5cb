import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import { type Answer, beginCall, dropCall, finishCall } from "../store/calls.ts";
import type { Store } from "../store/store.ts";

/** Enough to tell two requests apart, and too little to confirm a guess at a secret in one. */
const MARK_DIGITS = 4;

/** Each device has keys of its own, so that none can ask for another caller's answer. */
interface Key {
  key: string;
  device: string | undefined;
}

/** Gives every request with one Idempotency-Key the first one's answer. */
export class Once {
  readonly #store: Store;
  readonly #running = new Map<string, Promise<Answer>>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** The key is on the disk before `act` starts, so a crash cannot make it run twice. It rejects only if it left no trace. */
  async answer({ key, device }: Key, request: object, act: () => Promise<Answer>): Promise<Answer> {
    const store = this.#store;
    const id = digest({ key, device });
    const mark = digest({ key, request }).slice(-MARK_DIGITS);
    const earlier = beginCall(store, id, mark);
    if (earlier && earlier.mark !== mark)
      throw new BelayError("usage", "This Idempotency-Key was used for another request.", "make a new key for each.");
    if (earlier) return earlier.reply ?? this.#running.get(id) ?? Promise.reject(unknownOutcome());

    const running = act().catch((error: unknown) => {
      dropCall(store, id);
      throw error;
    });
    this.#running.set(id, running);
    try {
      const reply = await running;
      finishCall(store, id, reply);
      return reply;
    } finally {
      this.#running.delete(id);
    }
  }
}

function unknownOutcome(): BelayError {
  const message =
    "This request came before, and may have taken effect. The board stopped meanwhile, or its task is gone.";
  return new BelayError("outcome-unknown", message, "look at the tasks before you ask again.");
}
