export const MAX_LINE_MIB = 4;

const MAX_LINE_BYTES = MAX_LINE_MIB * 1024 * 1024;
const KEPT_BYTES = 256;
const NEWLINE = 0x0a;

// Clients put a request's id before its parameters or after them.
const ID = String.raw`"id"\s*:\s*(?:(-?\d+)|"([^"\\]*)")\s*`;
const OTHER = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*`;
const ID_FIRST = new RegExp(String.raw`^\s*\{\s*(?:${OTHER},\s*)*${ID},`);
const ID_LAST = new RegExp(String.raw`,\s*${ID}(?:,\s*${OTHER})*\}\s*$`);

/** A line that was dropped. With its id, the client's call fails at once and not by a timeout. */
export interface Oversized {
  id: string | number | null;
}

/** Of a line past the limit, only the two ends are held in memory. */
export async function* splitLines(input: AsyncIterable<Buffer>): AsyncGenerator<string | Oversized> {
  let parts: Buffer[] = [];
  let size = 0;

  function add(part: Buffer): void {
    size += part.length;
    parts.push(part);
    if (size <= MAX_LINE_BYTES) return;
    const held = Buffer.concat(parts);
    parts = [Buffer.concat([held.subarray(0, KEPT_BYTES), held.subarray(-KEPT_BYTES)])];
  }

  function take(): string | Oversized {
    const text = Buffer.concat(parts).toString();
    const line = size <= MAX_LINE_BYTES ? text : { id: idIn(text) };
    parts = [];
    size = 0;
    return line;
  }

  for await (const chunk of input) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      yield take();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  if (size > 0) yield take();
}

function idIn(ends: string): Oversized["id"] {
  const [, number, text] = ID_FIRST.exec(ends) ?? ID_LAST.exec(ends) ?? [];
  return number === undefined ? (text ?? null) : Number(number);
}
