import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import type { Store } from "../store/store.ts";

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;
/** Enough to tell two requests apart, and too little to confirm a guess at a secret in one. */
const MARK_DIGITS = 4;

export interface Answer {
  status: number;
  body: unknown;
}

/** Gives every request with one Idempotency-Key the first one's answer. */
export class Once {
  readonly #store: Store;
  readonly #running = new Map<string, Promise<Answer>>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** `perform` must not reject. The key is on the disk before it starts, so a crash cannot make it run twice. */
  async answer(key: string, request: object, perform: () => Promise<Answer>): Promise<Answer> {
    const store = this.#store;
    const [id, mark] = [digest({ key }), digest({ key, request }).slice(-MARK_DIGITS)];
    const earlier = store.commit(() => {
      store.run("DELETE FROM calls WHERE at < ?", new Date(Date.now() - KEPT_MS).toISOString());
      const call = store.get<{ mark: string; reply: Answer | null }>("SELECT mark, reply FROM calls WHERE id = ?", id);
      if (!call) store.insert("calls", { id, mark, at: new Date().toISOString() });
      return call;
    });
    if (earlier && earlier.mark !== mark)
      throw new BelayError("usage", "This Idempotency-Key was used for another request.", "make a new key for each.");
    if (earlier) return earlier.reply ?? this.#running.get(id) ?? Promise.reject(unknownOutcome());

    const running = perform();
    this.#running.set(id, running);
    try {
      const reply = await running;
      store.commit(() => store.update("calls", id, { reply }));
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
