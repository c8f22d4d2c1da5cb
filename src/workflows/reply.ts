import type * as z from "zod";
import { parseJson } from "../model/json.ts";

/** The last object in a model's reply that has the shape that was asked for. */
export function lastAnswer<T>(reply: string, schema: z.ZodType<T>): T | undefined {
  return objectsIn(reply)
    .map((span) => schema.safeParse(parseJson(span)).data)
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
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\\n]|\\.)*"|[{}]/g)) {
    if (token === "{") depth++;
    if (token === "}" && --depth === 0) return text.slice(0, index + 1);
  }
  return text;
}
