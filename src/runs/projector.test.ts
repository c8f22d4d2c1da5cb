import fc from "fast-check";
import { expect, it } from "vitest";
import { holds, textOf } from "../../test/support/fuzz.ts";
import { digest } from "../model/digest.ts";
import { Redactor } from "../secrets/redactor.ts";
import { Projector } from "./projector.ts";
import { boundRaw } from "./raw.ts";

const SECRET = "key-QQQQ/QQ-end";
const redactor = new Redactor([SECRET]);
const words = textOf(
  [SECRET, `ghp_${"Q".repeat(30)}`, " ", "\n", "\ud83d", "\ude00", "."].map((part) => ` ${part}`),
  6,
)
  // Only a secret may hold what is searched for.
  .filter(
    (text) =>
      !text
        .replaceAll(SECRET, "")
        .replace(/ ghp_Q+/g, "")
        .includes("Q"),
  );

it("stores no secret and no half character, however a stream is cut and interrupted", async () => {
  const kind = fc.constantFrom("message.delta", "agent.diagnostic", "tool.output");
  const cut = fc.record({ size: fc.integer({ min: 1, max: 9 }), interrupted: fc.boolean() });
  const property = fc.property(kind, words, fc.array(cut, { minLength: 1 }), (kind, text, cuts) => {
    const projector = new Projector(redactor);
    const stored = [];
    for (let at = 0, step = 0; at < text.length; step++) {
      const { size, interrupted } = cuts[step % cuts.length];
      const piece = text.slice(kind === "tool.output" ? 0 : at, at + size);
      at += size;
      stored.push(...projector.project({ kind, payload: { toolCallId: "t", offset: 0, text: piece } }));
      if (interrupted) stored.push(...projector.project({ kind: "agent.status", payload: { name: "busy" } }));
    }
    stored.push(...projector.end());
    // A pause may let go of a secret's first four characters.
    expect(stored.map(({ payload }) => payload.text ?? "").join("")).not.toMatch(/Q{5}|key-Q|Q\/|Q-end/);
    expect(() => digest(stored)).not.toThrow();
  });
  await holds(property, 500);
});

it("keeps of a raw message a bounded part, with no secret where it is cut", async () => {
  const padded = fc.tuple(fc.integer({ min: 480, max: 520 }), words).map(([length, text]) => ".".repeat(length) + text);
  const leaf = fc.oneof(words, padded, fc.double(), fc.constant([...Buffer.from(SECRET)]));
  const raw = fc.dictionary(fc.oneof(words, fc.constant("__proto__")), fc.oneof(leaf, fc.array(leaf)));
  const property = fc.property(raw, (message) => {
    const kept = boundRaw(message, redactor);
    const json = JSON.stringify(kept);
    expect(json).not.toMatch(/Q|81,81/);
    expect((kept.truncated ?? json).length).toBeLessThan(4200);
    expect(digest(JSON.parse(json))).toBe(digest(kept));
  });
  await holds(property, 200);
});
