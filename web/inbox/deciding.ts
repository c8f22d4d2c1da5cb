import { useEffect, useState } from "react";
import { type Action, useAction } from "../api/action.ts";

const READING_MS = 400;

/** The ids of what was decided in this tab. */
export const decidedHere = new Set<string>();

export interface Deciding<Args extends unknown[]> extends Action<Args> {
  ready: boolean;
}

/** Not ready at first, so that a key or a click that was meant for the item before cannot decide this one. */
export function useDeciding<Args extends unknown[]>(
  id: string,
  perform: (...args: Args) => Promise<unknown>,
): Deciding<Args> {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setSeen, READING_MS, true);
    return () => clearTimeout(timer);
  }, []);
  const action = useAction(perform, "inline");
  const run = (...args: Args): void => {
    if (!seen) return;
    decidedHere.add(id);
    action.run(...args);
  };
  return { ...action, run, ready: seen && !action.pending };
}
