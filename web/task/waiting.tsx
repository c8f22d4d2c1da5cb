import type { ReactNode } from "react";
import { Sentence, Status } from "../ui/status.tsx";

const MOMENT = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** Why Belay does not go on yet, with its times in the person's zone. */
export function WaitingStatus({ reason }: { reason: string }): ReactNode {
  const local = (moment: string): string =>
    new Date(moment).toLocaleString([], { weekday: "short", hour: "numeric", minute: "2-digit" });
  return (
    <span className="waits">
      <Status tone="waiting">
        <Sentence text={reason.replace(MOMENT, local)} />
      </Status>
    </span>
  );
}
