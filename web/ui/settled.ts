import { useEffect, useState } from "react";

const PAUSE_MS = 150;

/** The value as it was when it last stood still, so that a question to the board is not asked at each key. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, PAUSE_MS, value);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
