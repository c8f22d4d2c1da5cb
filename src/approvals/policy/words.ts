import type { CommandArgument, HereDoc, WordPart } from "unbash";
import type { Budget } from "./budget.ts";

/** Stands for text that is only known at run time. Being a glob, it stays unknown when a nested shell parses it. */
export const UNKNOWN = "*";

export interface Place {
  /** This and `cwd` are the only variables whose values are known before a command runs. */
  home: string;
  cwd: string;
  budget: Budget;
}

/** The text that a program receives for this argument. */
export function expandWord(word: CommandArgument, place: Place): string {
  if (word.type === "Assignment") {
    return `${word.name}=${word.value.type === "Word" ? expandWord(word.value, place) : UNKNOWN}`;
  }
  const text = word.parts ? expandParts(word.parts, place) : word.value;
  return word.text.startsWith("~") ? expandTilde(text, place.home) : text;
}

export function expandHereDoc({ body, delimiter }: HereDoc, place: Place): string {
  if (body.parts) return expandParts(body.parts, place);
  return delimiter?.quoted ? body.text : body.text.replace(/\\([$`\\])/g, "$1");
}

/** Takes `~name` to be a sibling of the user's home, which is close enough to tell that it is outside a worktree. */
export function expandTilde(path: string, home: string): string {
  return path.replace(/^~([a-z_][\w-]*)?(?=\/|$)/i, (_, user?: string) => (user ? `${home}/../${user}` : home));
}

function expandParts(parts: readonly WordPart[], place: Place): string {
  return parts.map((part) => place.budget.spend(expandPart(part, place))).join("");
}

function expandPart(part: WordPart, place: Place): string {
  if (part.type === "DoubleQuoted" || part.type === "LocaleString") return expandParts(part.parts, place);
  if (part.type !== "Glob" && "value" in part) return part.value;
  if (/^\$(HOME|\{HOME\})$/.test(part.text)) return place.home;
  return /^\$(PWD|\{PWD\}|\(pwd\))$/.test(part.text) ? place.cwd : UNKNOWN;
}

/** Drops the leading options. `valued` matches those that take the next word as their value. */
export function skipOptions(args: string[], valued?: RegExp): string[] {
  let index = 0;
  for (let arg = args[0]; arg?.startsWith("-"); arg = args[index]) index += valued?.test(arg) ? 2 : 1;
  return args.slice(index);
}
