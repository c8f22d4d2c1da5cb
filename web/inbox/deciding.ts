import { useEffect, useState } from "react";
import { type Action, useAction } from "../api/action.ts";

const READING_MS = 400;

/** The ids of what was decided in this tab. */
export const decidedHere = new Set<string>();

export interface Deciding<Args extends unknown[]> extends Action<Args> {
  ready: boolean;
}

/**
 * Not ready until it has been on screen for a moment with no key pressed, so that a click or a run of keys that was
 * meant for the item before cannot decide this one.
 */
export function useDeciding<Args extends unknown[]>(
  id: string,
  perform: (...args: Args) => Promise<unknown>,
): Deciding<Args> {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    let timer = setTimeout(setSeen, READING_MS, true);
    const wait = (): void => {
      clearTimeout(timer);
      timer = setTimeout(setSeen, READING_MS, true);
    };
    addEventListener("keydown", wait);
    return () => {
      clearTimeout(timer);
      removeEventListener("keydown", wait);
    };
  }, []);
  const action = useAction(perform, "inline");
  const run = (...args: Args): void => {
    if (!seen) return;
    decidedHere.add(id);
    action.run(...args);
  };
  return { ...action, run, ready: seen && !action.pending };
}
