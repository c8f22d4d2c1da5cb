import { digest } from "../model/digest.ts";

const WINDOW_MS = 60_000;
const MAX_GUESSES = 10;
/** Further addresses share one allowance, so that a flood of them takes no more memory. */
const MAX_SOURCES = 1000;

/** Counts the wrong codes and tokens of each address. A repeat, as from a revoked device's open page, is no new guess. */
export class Guesses {
  readonly #wrong = new Map<string, Set<string>>();
  #endsAt = 0;

  /** The seconds until this address may guess again, or 0 if it may now. */
  wait(source: string): number {
    return this.#of(source).size < MAX_GUESSES ? 0 : Math.max(1, Math.ceil((this.#endsAt - performance.now()) / 1000));
  }

  count(source: string, guess: string): void {
    this.#of(source).add(digest({ guess }));
  }

  #of(source: string): Set<string> {
    if (performance.now() >= this.#endsAt) {
      this.#wrong.clear();
      this.#endsAt = performance.now() + WINDOW_MS;
    }
    const key = this.#wrong.has(source) || this.#wrong.size < MAX_SOURCES ? source : "";
    const wrong = this.#wrong.get(key) ?? new Set();
    this.#wrong.set(key, wrong);
    return wrong;
  }
}
