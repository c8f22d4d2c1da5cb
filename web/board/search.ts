import type { Card } from "../../src/model/board.ts";
import { useGet } from "../api/queries.ts";
import { useSettled } from "../ui/settled.ts";

export function hasWords(text: string, search: string): boolean {
  const lower = text.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}

/** Tells which cards have the words. What a card shows matches at once, and prompts, replies and paths a moment later. */
export function useSearch(search: string): { matches(card: Card): boolean; isPending: boolean } {
  const text = useSettled(search.trim());
  const { data, isLoading } = useGet("GET /search", { text }, { enabled: text !== "", gcTime: 0 });
  const found = new Set(text === search.trim() ? data : []);
  return {
    matches: ({ id, title, runtime, repository }) =>
      found.has(id) || hasWords(`${id} ${title} ${runtime} ${folderName(repository)}`, search),
    isPending: isLoading || text !== search.trim(),
  };
}

export function folderName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
