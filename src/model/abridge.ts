/** The first lines, and one that counts the rest. */
export function abridge(lines: string[], limit: number): string[] {
  return lines.length > limit ? [...lines.slice(0, limit), `and ${lines.length - limit} more`] : lines;
}

/** The same, within a sentence. */
export function nameSome(names: string[], limit: number): string {
  const shown = abridge(names, limit);
  return [shown.slice(0, limit).join(", "), ...shown.slice(limit)].join(" ");
}

const LEFT_OUT = "\n[Belay left out the middle of this output.]\n";

/** A first failure is often at the start of a log, and the verdict at its end. More can be added to the result and cut again. */
export function withBothEnds(log: string, limit: number): string {
  if (log.length <= limit + LEFT_OUT.length) return log;
  return (log.slice(0, limit / 2) + LEFT_OUT + log.slice(-limit / 2)).toWellFormed();
}
