import type { Card } from "../../src/model/board.ts";

export function hasWords(text: string, search: string): boolean {
  const lower = text.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}

export function matches({ id, title, runtime, repository }: Card, search: string): boolean {
  return hasWords(`${id} ${title} ${runtime} ${folderName(repository)}`, search);
}

export function folderName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
