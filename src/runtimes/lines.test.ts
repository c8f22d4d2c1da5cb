import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import { cutBytes, holds } from "../../test/support/fuzz.ts";
import { readLines, splitLines } from "./lines.ts";

async function linesOf(chunks: Buffer[], limit?: number) {
  const lines = [];
  for await (const batch of readLines(Readable.from(chunks), limit)) lines.push(...batch);
  return lines;
}

it("gives the same lines wherever the bytes are cut", async () => {
  const line = fc.string({ unit: "binary", minLength: 1 }).map((text) => text.replaceAll("\n", " "));
  await holds(
    fc.asyncProperty(fc.array(line), fc.array(fc.nat(200)), fc.constantFrom("", "\n"), async (lines, cuts, ending) => {
      expect(await linesOf(cutBytes(lines.join("\n") + (lines.length > 0 ? ending : ""), cuts))).toEqual(lines);
    }),
  );
});

it("limits one line, not the stream", async () => {
  const chunks = (...texts: string[]) => texts.map((text) => Buffer.from(text));
  expect(await linesOf(chunks("12", "34\n12", "34\n"), 4)).toEqual(["1234", "1234"]);
  await expect(linesOf(chunks("123", "45\n"), 4)).rejects.toMatchObject({ code: "frame-too-large" });
});

it("keeps the ends of a line that is too long wherever the bytes are cut, and goes on", async () => {
  const long = `${"a".repeat(256)}${"b".repeat(600)}${"c".repeat(256)}`;
  await holds(
    fc.asyncProperty(fc.array(fc.nat(1200)), async (cuts) => {
      const lines = [];
      for await (const line of splitLines(Readable.from(cutBytes(`one\n${long}\ntwo`, cuts)), 600)) lines.push(line);
      expect(lines).toEqual(["one", { head: "a".repeat(256), tail: "c".repeat(256) }, "two"]);
    }),
  );
});
