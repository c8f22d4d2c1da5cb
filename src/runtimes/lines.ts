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
    if (size > limit) {
      const message = `The agent sent a message larger than the limit of ${limit / 1024 / 1024} MiB.`;
      throw new BelayError("frame-too-large", message, "ask it to work on that content in smaller parts.");
    }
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
