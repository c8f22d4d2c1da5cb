/** The first lines, and one that counts the rest. */
export function abridge(lines: string[], limit: number): string[] {
  return lines.length > limit ? [...lines.slice(0, limit), `and ${lines.length - limit} more`] : lines;
}

/** The same, within a sentence. */
export function nameSome(names: string[], limit: number): string {
  const shown = abridge(names, limit);
  return [shown.slice(0, limit).join(", "), ...shown.slice(limit)].join(" ");
}
