import { MAX_PROMPT_BYTES } from "../tasks/prompt.ts";

export async function readPrompt(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    // That is enough for it to be refused.
    if (size > 2 * MAX_PROMPT_BYTES) break;
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
