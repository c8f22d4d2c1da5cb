import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { composeBody, renewBody } from "./body.ts";
import { replyTo } from "./forge-feedback.ts";
import { quoted } from "./markdown.ts";
import { fillTemplate } from "./template.ts";

const partsOf = (summary: string, evidence: string, written?: string) => ({
  claims: { title: "T", message: "M", summary },
  written,
  evidence,
  closes: "#7",
});

it("leaves nothing in an agent's words that a forge would act on", () => {
  const pieces = [
    "@all",
    "#1",
    "`",
    "``",
    "\\",
    "\n",
    "\r",
    " ",
    "/merge",
    "Closes ",
    "<img>",
    "![a](http://x)",
    "!2",
    "GH-3",
    "word",
    "(",
    "<!-- belay -->",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), (words) => {
      const text = quoted(words.join(""));
      expect(text.split(/[\r\n]/).filter((line) => !line.startsWith(">"))).toEqual([]);
      expect(text.replace(/`[^`\s]+`/g, "")).not.toMatch(/[@#<`\\[]|!\d|GH-|:\/\//);
      expect(text).not.toContain("<!-- belay");
    }),
    { seed: 18, numRuns: 2000 },
  );
  expect(quoted("Calls `round()` in a.ts, twice.")).toBe("> Calls `round()` in a.ts, twice.");
});

describe("a template", () => {
  it.each([
    ["", "Words.\n\nCloses #7"],
    ["- [ ] Done", "Words.\n\nCloses #7\n\n- [ ] Done"],
    ["## Type of change\n## Description\nFixes #", "## Type of change\n## Description\n\nWords.\n\nCloses #7"],
    ["<!--\n## Summary\nFixes #\n-->", "Words.\n\nCloses #7\n\n<!--\n## Summary\nFixes #\n-->"],
    [
      "**What?**\n\n### How was it tested?",
      "**What?**\n\nWords.\n\nCloses #7\n\n### How was it tested?\n\nSee *What Belay verified* below.",
    ],
  ])("%j is filled in", (template, filled) => {
    expect(fillTemplate(template, { summary: "Words.", closing: "Closes #7" })).toBe(filled);
  });
});

it("renews the agent's summary only while nobody has edited it", () => {
  const first = composeBody(partsOf("First $& words", "old"), "");
  const saved = first.replaceAll("\n", "\r\n");
  expect(renewBody(saved, partsOf("Second", "new")).match(/First|Second|Closes #7|old|new/g)).toEqual([
    "Second",
    "Closes #7",
    "new",
  ]);
  const edited = first.replace("First", "Their");
  expect(renewBody(edited, partsOf("Second", "old"))).toBe(edited);
  const written = renewBody(edited, partsOf("Second", "old", "Mine $'"));
  expect(written).toMatch(/^<!-- belay summary -->\nMine \$'\n/);
  expect(renewBody(written, partsOf("Third", "old"))).toBe(written);
  expect(renewBody("Only theirs.", partsOf("Second", "new"))).toBe(
    "Only theirs.\n\n<!-- belay -->\nnew\n<!-- /belay -->",
  );
});

it("finds each of the agent's replies", () => {
  const said = "Done.\n\n**Reply 1:** Renamed,\nand tested.\n- Reply to comment 2: No.\nTitle: T";
  expect([1, 2, 3].map((number) => replyTo(number, said, undefined).split("\n\n")[0])).toEqual([
    "> Renamed,\n> and tested.",
    "> No.",
    "The agent has had this comment, and gave no answer. It changed nothing.",
  ]);
});
