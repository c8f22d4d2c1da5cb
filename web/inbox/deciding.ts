import { useEffect, useState } from "react";
import { type Action, useAction } from "../api/action.ts";

const READING_MS = 400;

export interface Deciding<Args extends unknown[]> extends Action<Args> {
  ready: boolean;
}

/** Not ready at first, so that a key or a click that was meant for the item before cannot decide this one. */
export function useDeciding<Args extends unknown[]>(perform: (...args: Args) => Promise<unknown>): Deciding<Args> {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setSeen, READING_MS, true);
    return () => clearTimeout(timer);
  }, []);
  const action = useAction(perform, "inline");
  return { ...action, ready: seen && !action.pending, run: (...args) => void (seen && action.run(...args)) };
}
