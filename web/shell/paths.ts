import type { Card } from "../../src/model/board.ts";

/** The view that a card's runs belong to. */
export function pathOf({ id, kind, owner }: Card): string {
  if (kind === "design") return `/designs/${id}`;
  if (kind === "discussion") return `/discussions/${owner}`;
  return kind === "preview" ? `/tasks/${owner}/preview` : `/tasks/${id}`;
}
