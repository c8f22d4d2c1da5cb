// Keeps each result small enough for a model's context.

import { withBothEnds } from "../model/abridge.ts";
import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";

/** Of a page's content as JSON. Clients begin to cut a tool's result at about 10,000 tokens. */
const PAGE_BYTES = 20_000;
const MARK_DIGITS = 8;

/** Ever tighter bounds on each text and each list in a value. */
const BOUNDS = [
  { characters: 8000, items: 100 },
  { characters: 4000, items: 40 },
  { characters: 1000, items: 20 },
  { characters: 400, items: 8 },
  { characters: 200, items: 2 },
];

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** A page ends with a line where it can. Its cursor is refused once the text before it has changed. */
export function pageOfText(whole: string, cursor: string | undefined): { text: string; nextCursor: string | null } {
  const cursorAt = (offset: number): string =>
    `${offset}-${digest([whole.slice(0, offset).toWellFormed()]).slice(-MARK_DIGITS)}`;
  const start = cursor === undefined ? 0 : Number.parseInt(cursor, 10);
  if (cursor !== undefined && cursor !== cursorAt(start)) throw badCursor();
  let text = whole.slice(start, start + PAGE_BYTES);
  while (bytesOf(text) > PAGE_BYTES) text = text.slice(0, text.length * 0.9);
  if (start + text.length >= whole.length) return { text, nextCursor: null };
  const lineEnd = text.lastIndexOf("\n") + 1;
  text = lineEnd > text.length / 2 ? text.slice(0, lineEnd) : text.replace(/[\ud800-\udbff]$/, "");
  return { text, nextCursor: cursorAt(start + text.length) };
}

/** Where a list's page starts. */
export function offsetOf(cursor = "0"): number {
  if (!/^\d{1,9}$/.test(cursor)) throw badCursor();
  return Number(cursor);
}

/** As many items from `offset` on as fit, up to `limit`. */
export function pageOfList<Item>(
  all: Item[],
  offset: number,
  limit = all.length,
): { items: Item[]; nextCursor: string | null } {
  const items: Item[] = [];
  let bytes = 0;
  for (const whole of all.slice(offset, offset + limit)) {
    const item = cutToFit(whole).value;
    bytes += bytesOf(item);
    if (bytes > PAGE_BYTES && items.length > 0) break;
    items.push(item);
  }
  const end = offset + items.length;
  return { items, nextCursor: end < all.length ? String(end) : null };
}

/** Shortens the long texts and lists of a value that is too large, and keeps its shape. `cut` names them. */
export function cutToFit<Value>(whole: Value): { value: Value; cut: string[] } {
  let result = { value: whole, cut: [] as string[] };
  for (const { characters, items } of BOUNDS) {
    if (bytesOf(result.value) <= PAGE_BYTES) break;
    const cut = new Set<string>();
    const shorten = (value: unknown, path: string[]): unknown => {
      if (typeof value === "string") {
        const short = withBothEnds(value, characters);
        if (short !== value) cut.add(path.join("."));
        return short;
      }
      if (Array.isArray(value)) {
        if (value.length > items) cut.add(`${path.join(".")} (${items} of ${value.length})`);
        return value.slice(0, items).map((item) => shorten(item, path));
      }
      if (value === null || typeof value !== "object") return value;
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shorten(item, [...path, key])]));
    };
    result = { value: shorten(whole, []) as Value, cut: [...cut] };
  }
  return result;
}

function badCursor(): BelayError {
  const message = "That cursor is not from this result, or the result has changed since.";
  return new BelayError("usage", message, "leave it out, and read from the start.", { option: "cursor" });
}
