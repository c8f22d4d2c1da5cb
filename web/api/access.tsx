// What this browser may do. The server decides that, and the pages only leave out what it would refuse.

import { createContext, type ReactNode, use } from "react";
import { hasRight, isKeptConfined, type Right } from "../../src/model/actor.ts";
import { useCell } from "../ui/cell.ts";
import { access, cards } from "./live.ts";

/** The rights that tell a task's agent what to do, or take what it did. */
const DRIVING: Right[] = ["work", "decide", "deliver"];

const OutOfReach = createContext(false);

export function isDevice(): boolean {
  return access.get()?.actor.kind === "device";
}

/** It is known before any view is drawn. Until then the frame is drawn as for the person, who may do everything. */
export function may(right: Right): boolean {
  const known = access.get();
  return right === "read" || !known || (!known.isReadOnly && hasRight(known.actor, right));
}

/** Within it, `useMay` also knows whether the task is confined. */
export function AboutTask({ id, children }: { id: string | undefined; children: ReactNode }): ReactNode {
  const card = useCell(cards)?.find((each) => each.id === id);
  const actor = access.get()?.actor;
  return (
    <OutOfReach value={Boolean(actor && isKeptConfined(actor) && card && !card.isConfined)}>{children}</OutOfReach>
  );
}

export function useMay(): (right: Right) => boolean {
  const isOutOfReach = use(OutOfReach);
  return (right) => may(right) && !(isOutOfReach && DRIVING.includes(right));
}

/** Stands where the controls would be that `useMay` took away. */
export function WhyNot(): ReactNode {
  return (
    <p className="muted">
      {access.get()?.isReadOnly
        ? "This device was paired to read, so it can change nothing."
        : "This task is not confined, so a paired device can only read and stop it."}
    </p>
  );
}
