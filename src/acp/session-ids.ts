// An editor needs a session's id before there is a task. So a note ties the two, from the first prompt on.

import { join } from "node:path";
import { newId } from "../model/id.ts";
import { readNote, writeNote } from "../process/note.ts";

export function newSessionId(): string {
  return `belay-${newId(16)}`;
}

/** The task that an id stands for, or null for a session that has had no prompt. Any other id is a task's own. */
export function taskOfSession(home: string, id: string): string | null {
  if (!/^belay-[0-9a-z]{16}$/.test(id)) return id;
  return readNote<{ task: string }>(noteOf(home, id))?.task ?? null;
}

export function tieSession(home: string, id: string, task: string): void {
  writeNote(noteOf(home, id), { task }, { flush: true });
}

function noteOf(home: string, id: string): string {
  return join(home, "editor-sessions", id);
}
