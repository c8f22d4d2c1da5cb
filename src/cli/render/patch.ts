import { safe } from "../../model/wording.ts";
import { paint } from "../text.ts";

/** A unified diff for a terminal. */
export function renderPatch(patch: string): string {
  let inHunk = false;
  return safe(patch).replace(/^.+$/gm, (line) => {
    if (line.startsWith("diff ") || line.startsWith("@@")) inHunk = line.startsWith("@@");
    if (line.startsWith("@@")) return paint("cyan", line);
    if (!inHunk) return paint("bold", line);
    return line.startsWith("+") ? paint("green", line) : line.startsWith("-") ? paint("red", line) : line;
  });
}
