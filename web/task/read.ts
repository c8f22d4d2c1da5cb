import { useEffect } from "react";
import { may } from "../api/access.tsx";
import { call } from "../api/client.ts";
import { cards } from "../api/live.ts";
import { visible } from "../shell/watch.ts";
import { useCell } from "../ui/cell.ts";

/** Takes a task's unread mark away while its page is in sight. */
export function useMarkRead(task: string): void {
  const run = useCell(cards)?.find(({ id }) => id === task)?.unread;
  const isSeen = useCell(visible);
  useEffect(() => {
    // If that fails, the mark stays.
    if (run && isSeen && may("annotate")) call("PUT /tasks/{task}/read", { task, run }).catch(() => {});
  }, [task, run, isSeen]);
}
