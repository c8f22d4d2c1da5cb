import { BelayError } from "../../src/model/error.ts";
import { type Cell, cell } from "../ui/cell.ts";

export interface Draft {
  text: string;
  files: File[];
}

export const BLANK: Draft = { text: "", files: [] };

// In memory only, because unsent words may hold a secret.
const drafts = new Map<string, Cell<Draft>>();

/** What is being written in one place. It is still there after a visit to another view. */
export function draftOf(place: string): Cell<Draft> {
  const draft = drafts.get(place) ?? cell(BLANK);
  drafts.set(place, draft);
  return draft;
}

/** Empties a draft that has been sent or saved, unless the person has written on since. */
export function clearIfStill(draft: Cell<Draft>, sent: Draft): void {
  if (draft.get() === sent) draft.set(BLANK);
}

/** The browser asks before it closes or reloads the page, while that would lose something. */
export function guardUnload(wouldLose: () => boolean): void {
  addEventListener("beforeunload", (event) => {
    if (wouldLose()) event.preventDefault();
  });
}

guardUnload(() => [...drafts.values()].some((draft) => draft.get().text.trim() !== ""));

export function encodeFiles(files: File[]): Promise<{ name: string; content: string }[]> {
  return Promise.all(files.map(async (file) => ({ name: file.name, content: await toBase64(file) })));
}

function toBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^data:.*?(base64,|$)/, ""));
    reader.onerror = () =>
      reject(new BelayError("attachment-refused", `${file.name} cannot be read.`, "attach a file, not a folder."));
    reader.readAsDataURL(file);
  });
}

/** What is being written about one of a task's requests or unsent messages. */
export function draftAbout(task: string, id: string): Cell<Draft> {
  return draftOf(`${task} about ${id}`);
}

/** Moves the words about anything that is not among `present` any more into the task's composer. */
export function rescueDrafts(task: string, present: string[]): void {
  const composer = draftOf(task);
  const kept = present.map((id) => draftAbout(task, id));
  for (const [place, draft] of drafts) {
    if (!place.startsWith(`${task} about `) || kept.includes(draft) || draft.get().text.trim() === "") continue;
    composer.set({ ...composer.get(), text: [composer.get().text, draft.get().text].filter(Boolean).join("\n\n") });
    draft.set(BLANK);
  }
}

/** Empties a draft before the step that uses it up, so that it is not rescued, and puts it back if that fails. */
export async function usingUp<T>(draft: Cell<Draft>, step: () => Promise<T>): Promise<T> {
  const written = draft.get();
  draft.set(BLANK);
  try {
    return await step();
  } catch (error) {
    draft.set(written);
    throw error;
  }
}
