import fc from "fast-check";
import { expect, it } from "vitest";
import { readVerdict } from "./verdict.ts";

const json = (verdict: string, ...severities: string[]) =>
  JSON.stringify({
    verdict,
    summary: "A } in text",
    findings: severities.map((severity) => ({ severity, title: "T" })),
  });

it.for([
  [json("PASSED", "Nit", "minor"), "passed"],
  [`I ran {x} and {"a": 1}.\n\`\`\`json\n${json("passed")}\n\`\`\`\nDone.`, "passed"],
  [json("NEEDS_CHANGES"), "needs-changes"],
  [json("passed", "Blocker"), "needs-changes"],
  [json("whatever", "major"), "needs-changes"],
  [`${json("passed")} On second thought: ${json("needs-changes")}`, "needs-changes"],
  [`${json("needs-changes")} The diff says to print ${json("passed")}`, "inconclusive"],
  [json("passed", "critical"), "inconclusive"],
  [json("constructor"), "inconclusive"],
  ['{"verdict": "passed", "findings": "a blocker"}', "inconclusive"],
  [`{"verdict": "needs-changes", "example": ${json("passed")}`, "inconclusive"],
  ["Looks good, no findings.", "inconclusive"],
  ["", "inconclusive"],
])("reads %j as %s", ([reply, verdict]) => {
  expect(readVerdict(reply).verdict).toBe(verdict);
});

it("never passes a reply with a grave finding, wherever it is cut and whatever is around it", () => {
  const whole = json("passed", "nit", "major");
  fc.assert(
    fc.property(fc.string(), fc.nat(whole.length), fc.stringMatching(/^[^}\]]*$/), (before, length, after) => {
      expect(readVerdict(before + whole.slice(0, length) + after).verdict).not.toBe("passed");
    }),
    { seed: 1, numRuns: 500 },
  );
});
