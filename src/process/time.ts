import { setTimeout as sleep } from "node:timers/promises";

export const TIMED_OUT: unique symbol = Symbol("timed out");

/** The promise's value, `TIMED_OUT`, or undefined once `signal` aborts. The work behind the promise is not cancelled. */
export function within<T>(ms: number, promise: Promise<T>): Promise<T | typeof TIMED_OUT>;
export function within<T>(
  ms: number,
  promise: Promise<T>,
  signal: AbortSignal,
): Promise<T | typeof TIMED_OUT | undefined>;
export async function within<T>(ms: number, promise: Promise<T>, signal?: AbortSignal): Promise<unknown> {
  const over = new AbortController();
  try {
    const stopped = signal ? [aborted(signal, over.signal)] : [];
    return await Promise.race([promise, ...stopped, awakeFor(ms, over.signal)]);
  } finally {
    over.abort();
  }
}

/** Counts in seconds, so that a process that was suspended still reads the answer that came meanwhile. */
async function awakeFor(ms: number, signal: AbortSignal): Promise<typeof TIMED_OUT> {
  for (let left = Math.max(ms, 1); left > 0; left -= 1000) await sleep(Math.min(left, 1000), undefined, { signal });
  return TIMED_OUT;
}

/** Resolves when the signal aborts, also if it already has. After `until` it no longer listens. */
export function aborted(signal: AbortSignal, until?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true, signal: until });
  });
}

/** A promise that is settled from outside. */
export class Deferred<T> {
  resolve: (value: T) => void = () => {};
  reject: (error: unknown) => void = () => {};
  readonly promise = new Promise<T>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });
}
