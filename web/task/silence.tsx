import { type ReactNode, useEffect, useState } from "react";
import type { Silence } from "../../src/model/task.ts";
import { describeSilence, safeLine } from "../../src/model/wording.ts";
import { Status } from "../ui/status.tsx";

const SECOND_MS = 1000;

/** In place of a spinner. The time comes first, because a long activity is cut off. */
export function SilentStatus({ silence, activity }: { silence: Silence; activity: string }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), SECOND_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <Status tone={silence.stderr ? "warn" : "waiting"}>
      {describeSilence(silence, now)} · {safeLine(activity)}
    </Status>
  );
}
