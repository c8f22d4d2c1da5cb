import type { Card } from "./board.ts";

/** The view of the board that a task's runs belong to. */
export function pathOf({ id, kind, owner }: Pick<Card, "id" | "kind" | "owner">): string {
  if (kind === "design") return `/designs/${id}`;
  if (kind === "discussion") return `/discussions/${owner}`;
  return kind === "preview" ? `/tasks/${owner}/preview` : `/tasks/${id}`;
}
