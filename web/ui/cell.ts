import { useSyncExternalStore } from "react";

/** A value that outlives the components that show it. */
export interface Cell<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: () => void): () => void;
}

export function cell<T>(initial: T): Cell<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** A choice that this browser remembers. */
export function preference<T extends string>(name: string, choices: readonly [T, ...T[]]): Cell<T> {
  const kept = cell(choices.find((choice) => choice === localStorage.getItem(name)) ?? choices[0]);
  kept.subscribe(() => localStorage.setItem(name, kept.get()));
  return kept;
}

export function useCell<T>({ subscribe, get }: Cell<T>): T {
  return useSyncExternalStore(subscribe, get);
}

/** One cell for each key, made when it is first asked for. */
export function cellsOf<T>(initial: T): (key: string) => Cell<T> {
  const cells = new Map<string, Cell<T>>();
  return (key) => cells.get(key) ?? (cells.set(key, cell(initial)).get(key) as Cell<T>);
}
