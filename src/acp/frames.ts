/** Room for the most that a message may have attached, in Base64. */
export const MAX_FRAME_BYTES = 32 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Splits bytes into lines. One that is past the limit comes as a single null, and the rest of it is not kept. */
export async function* readFrames(input: AsyncIterable<Buffer>): AsyncGenerator<string | null> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start);
      const piece = chunk.subarray(start, end < 0 ? undefined : end);
      const didFit = size <= MAX_FRAME_BYTES;
      size += piece.length;
      if (size <= MAX_FRAME_BYTES) pieces.push(piece);
      else if (didFit) {
        pieces = [];
        yield null;
      }
      if (end < 0) break;
      if (pieces.length > 0) yield Buffer.concat(pieces).toString();
      pieces = [];
      size = 0;
      start = end + 1;
    }
  }
  if (pieces.length > 0) yield Buffer.concat(pieces).toString();
}
