import fc from "fast-check";
import { expect, it } from "vitest";
import { CLAIMS_REQUEST, readClaims } from "./claims.ts";

const CLAIMS = { title: "Pin the clock", message: "fix: pin the clock", summary: "It was flaky." };

it.for([
  "Done.\n\nTitle: Pin the clock\nCommit: fix: pin the clock\nSummary: It was flaky.",
  "**Title:** Pin the clock\r\n**Commit message**: `fix: pin the clock`\r\n**Summary:** It was flaky.\r\n",
  "- title: Pin the clock\n- commit:\n```\nfix: pin the clock\n```\n- summary: It was flaky.",
  "Title: Pin the clock\nCommit: fix: pin the clock\nSummary: It was flaky.\n\nTell me if you want more!",
  "Summary: first I looked.\n\nTitle: Pin the clock\nCommit: fix: pin the clock\nSummary: It was flaky.",
])("reads the three lines as models write them: %j", (reply) => {
  expect(readClaims(reply)).toEqual(CLAIMS);
});

it.for([
  "Summary: all is well.",
  "Title: A book\n",
  "Commit:\nSummary: none",
  "- **Commit:** done\n- **Branch:** x",
  "Title: Done\nCommit: `3fa9c21` on main",
  CLAIMS_REQUEST,
])("takes prose, or the request said back, for no claims: %j", (reply) => expect(readClaims(reply)).toBeNull());

it("gives a title of one line and a message with no NUL, whatever the reply", () => {
  const piece = fc.oneof(fc.constantFrom("\nTitle: ", "\nCommit: ", "\nSummary: ", "\0", "\n", "`"), fc.string());
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const claims = readClaims(pieces.join(""));
      expect(claims?.title ?? "").not.toContain("\n");
      expect(claims?.message ?? "a").toMatch(/^[^\0]+$/);
    }),
    { seed: 1 },
  );
});
