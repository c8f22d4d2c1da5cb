import { BelayError } from "../model/error.ts";
import type { Redactor } from "../secrets/redactor.ts";

export const MAX_PROMPT_BYTES = 2 * 1024 * 1024;
const MAX_TITLE = 72;

export function requireUsablePrompt(prompt: string): void {
  if (prompt.trim() === "")
    throw new BelayError("empty-prompt", "The prompt is empty.", "say what the agent should do.");
  if (Buffer.byteLength(prompt) > MAX_PROMPT_BYTES) {
    const hint = "put the long part in a file in the repository, and name that file in the prompt.";
    throw new BelayError("prompt-too-large", "The prompt is larger than the limit of 2 MiB.", hint);
  }
}

/** One that a person wrote. */
export function requireUsableTitle(title: string, redactor: Redactor): void {
  if (redactor.finds(title))
    throw new BelayError("secret-in-command", "The title holds a secret.", "take it out.", { option: "title" });
}

/** The first line of a redacted prompt, shortened. */
export function titleOf(prompt: string): string {
  const [line = ""] = prompt.trim().split("\n", 1);
  const characters = [
    ...line
      .slice(0, 4 * MAX_TITLE)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return characters.length > MAX_TITLE
    ? `${characters
        .slice(0, MAX_TITLE - 1)
        .join("")
        .trimEnd()}…`
    : characters.join("");
}
