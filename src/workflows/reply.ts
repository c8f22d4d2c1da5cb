import type * as z from "zod";
import { parseBounded } from "../runtimes/wire.ts";

/** The last object in a model's reply that has the shape that was asked for. */
export function lastAnswer<T>(reply: string, schema: z.ZodType<T>): T | undefined {
  return objectsIn(reply)
    .map((span) => schema.safeParse(parseBounded(span)).data)
    .findLast((answer) => answer !== undefined);
}

/** Each span of a model's reply that opens like a JSON object, whatever prose or fences are around it. */
export function objectsIn(reply: string): string[] {
  const spans: string[] = [];
  const opening = /\{\s*"/g;
  for (let match = opening.exec(reply); match; match = opening.exec(reply)) {
    const span = objectAt(reply.slice(match.index));
    spans.push(span);
    opening.lastIndex = match.index + span.length;
  }
  return spans;
}

/** One that was cut off takes all the rest, so that no part of it can pass for an answer. */
function objectAt(text: string): string {
  let depth = 0;
  // A quote that its line never closes opens no string, and nor does a later one on that line.
  let unclosedUntil = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "{") depth++;
    if (text[at] === "}" && --depth === 0) return text.slice(0, at + 1);
    if (text[at] !== '"' || at < unclosedUntil) continue;
    const end = endOfString(text, at);
    if (text[end] === '"') at = end;
    else unclosedUntil = end;
  }
  return text;
}

/** The position of the closing quote, or else of the line's end. A regular expression overflows on a long string. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"' && text[at] !== "\n")
    at += text[at] === "\\" && text[at + 1] !== "\n" ? 2 : 1;
  return at;
}
