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

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.get().text.trim() !== "")) event.preventDefault();
});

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
