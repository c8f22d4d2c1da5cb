import { BelayError } from "../model/error.ts";

const MAX_FRAME_BYTES = 32 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Splits bytes into lines, a batch for each read. Text is decoded only at a line's end, so no character is cut. */
export async function* readLines(input: AsyncIterable<Buffer>, limit = MAX_FRAME_BYTES): AsyncGenerator<string[]> {
  let partial: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    const first = chunk.indexOf(NEWLINE);
    size += first < 0 ? chunk.length : first;
    if (size > limit) throw tooLarge(limit);
    if (first < 0) {
      partial.push(chunk);
      continue;
    }
    const last = chunk.lastIndexOf(NEWLINE);
    const text = Buffer.concat([...partial, chunk.subarray(0, last)]).toString();
    partial = [chunk.subarray(last + 1)];
    size = chunk.length - last - 1;
    yield text.split("\n");
  }
  if (size > 0) yield [Buffer.concat(partial).toString()];
}

/** All of the input, as one frame. */
export async function readWhole(input: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > MAX_FRAME_BYTES) throw tooLarge(MAX_FRAME_BYTES);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function tooLarge(limit: number): BelayError {
  const message = `The agent sent a message larger than the limit of ${limit / 1024 / 1024} MiB.`;
  return new BelayError("frame-too-large", message, "ask it to work on that content in smaller parts.");
}
