// An agent ends a turn with three labelled lines. They read well as they are, so a transcript keeps them.
import type { Claims } from "./task.ts";

const LIMITS = { title: 120, message: 4000, summary: 4000 };
/** Models also write a label in bold, or as an item of a list. */
const LABEL = /^[ >*_#-]{0,8}(title|commit(?: message)?|summary)[*_]{0,2}:[*_]{0,2}[ \t]*/gim;
const COMMIT_ID = /^`?(?=[a-f]*\d)[0-9a-f]{7,64}\b/;

export const CLAIMS_REQUEST = [
  "End each turn in which you change files with these three lines, about the task's whole change, for a colleague to read:",
  "Title: <at most 70 characters>",
  "Commit: <a commit message, in the convention that `git log` shows>",
  "Summary: <what changed and why, in a few sentences>",
].join("\n");

/** Null unless the reply has both a title and a commit's message, since each label alone is also ordinary prose. */
export function readClaims(reply: string): Claims | null {
  const [, ...parts] = reply.replaceAll("\r\n", "\n").split(LABEL);
  const said = (label: string, limit: number): string | null => {
    const at = parts.findLastIndex((part, position) => position % 2 === 0 && part.toLowerCase().startsWith(label));
    if (at < 0) return null;
    const whole = unquoted(parts[at + 1] ?? "");
    // After the last line, a model often goes on talking.
    const text = at === parts.length - 2 ? unquoted(whole.split(/\n\s*\n/, 1)[0] ?? "") : whole;
    return /^<.*>$|\0/.test(text) ? null : text.slice(0, limit).toWellFormed().trim() || null;
  };
  const title = said("title", LIMITS.title)?.split("\n", 1)[0];
  const message = said("commit", LIMITS.message);
  if (!title || !message || COMMIT_ID.test(message)) return null;
  return { title, message, summary: said("summary", LIMITS.summary) };
}

function unquoted(text: string): string {
  return text
    .replace(/^```.*$/gm, "")
    .trim()
    .replace(/^`([^`]*)`$/, "$1");
}
