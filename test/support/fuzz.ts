import fc from "fast-check";
import { expect } from "vitest";

const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
const seed = Number(process.env.FUZZ_SEED ?? (seconds > 0 ? Date.now() % 2 ** 31 : 1));

/** Checks `numRuns` fixed cases, or under `npm run fuzz` as many new ones as fit in the time. */
export async function holds<Input>(property: fc.IRawProperty<Input>, numRuns = 100): Promise<void> {
  const extent = seconds > 0 ? { numRuns: 2 ** 31, interruptAfterTimeLimit: seconds * 1000 } : { numRuns };
  const details = await fc.check(property, { seed, ...extent });
  if (details.failed) throw new Error(await fc.asyncDefaultReportMessage(details), { cause: details.errorInstance });
  if (seconds > 0)
    process.stdout.write(`${details.numRuns} cases, seed ${seed}: ${expect.getState().currentTestName}\n`);
}

/** Text made of the pieces that mean something to a parser, among a few that do not. */
export function textOf(pieces: string[], maxLength = 20): fc.Arbitrary<string> {
  const piece = fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(...pieces) },
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  return fc.array(piece, { maxLength, size: "max" }).map((parts) => parts.join(""));
}

/** The bytes of a text, cut at the given positions. */
export function cutBytes(text: string, cuts: number[]): Buffer[] {
  const bytes = Buffer.from(text);
  const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b)];
  return edges.map((start, index) => bytes.subarray(start, edges[index + 1]));
}
