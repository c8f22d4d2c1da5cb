// The comments that are being written. They stay open while other files and views are looked at.
import type { Comment } from "../../src/model/diff.ts";
import { BLANK, draftOf } from "../compose/draft.ts";
import { cell } from "../ui/cell.ts";

/** A line as it read when its editor was opened. */
export type Anchor = Omit<Comment, "id" | "text">;

export const editors = cell<Anchor[]>([]);
let unfocused: Anchor | undefined;

export function keyOf({ taskId, path, side, line, endLine }: Anchor): string {
  return `${taskId} ${side} ${line} ${endLine} ${path}`;
}

/** Those that are still empty close. */
export function openEditor(anchor: Anchor): void {
  const written = editors.get().filter((other) => draftOf(keyOf(other)).get().text !== "");
  unfocused = anchor;
  editors.set(written.some((other) => keyOf(other) === keyOf(anchor)) ? written : [...written, anchor]);
}

export function closeEditor(anchor: Anchor): void {
  draftOf(keyOf(anchor)).set(BLANK);
  editors.set(editors.get().filter((other) => keyOf(other) !== keyOf(anchor)));
}

/** A frame later, once the diff has given the editor its place. */
export function focusIfNew(anchor: Anchor, field: HTMLElement | null): void {
  if (!field || !unfocused || keyOf(unfocused) !== keyOf(anchor)) return;
  unfocused = undefined;
  requestAnimationFrame(() => field.focus({ preventScroll: true }));
}
