// The board with a real agent, both in its offline network.
import { expect, test } from "vitest";
import { startBoard } from "../support/board.ts";
import { git } from "../support/scratch.ts";
import { claude } from "./support/agents.ts";
import { browserIn, button, enabled, shows } from "./support/browser.ts";
import { requirePrerequisite, requireRealAgents, whyMissing } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();
requirePrerequisite(whyMissing("chromium"));

test("an answer streams, a question is answered, a conflict resolved, and the work reviewed and merged", {
  timeout: 240_000,
}, async () => {
  const world = await withAgent(claude, [{ hang: "Thinking of **teal**.\n" }], { "colour.txt": "none\n" });
  const page = await browserIn(world.network.prefix)((await startBoard(world)).url);
  await page.keyboard.press("c");
  await page.getByLabel("Prompt").fill("Choose a colour");
  await page.getByLabel("Approvals").selectOption("auto");
  await page.keyboard.press("Control+Enter");
  // The model has not ended its answer, and never will.
  await page.locator("strong", { hasText: "teal" }).waitFor();
  await button(page, "Stop").click();
  await button(page, "Retry").waitFor();

  world.model.replace(
    { ask: { question: "Which colour?", options: ["Red", "Teal"] } },
    { shell: "echo teal > colour.txt" },
    { say: "Title: Choose teal\nCommit: Make the colour teal\nSummary: It had none." },
  );
  await page.getByLabel("Follow-up").fill("Ask me");
  await button(page, "Send").click();
  await page.getByRole("radio", { name: /Teal/ }).check();
  await enabled(page, "Answer");
  await button(page, "Answer").click();
  await shows(page, "Turn completed");
  expect(world.model.requests.at(-1)).toMatch(/Which colour\?\\"=\\"Teal/);

  // As the user: the running board could not write to an object folder that root had made.
  const committed = await world.shell("sh", "-c", "echo blue > colour.txt && git commit --all --message Blue");
  expect(committed).toMatchObject({ code: 0 });
  world.model.replace({ shell: "echo teal and blue > colour.txt && git add colour.txt" }, { say: "Both are kept." });
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Update from trunk" }).click();
  await shows(page, "The agent is resolving that");
  await shows(page, "Both are kept.");

  world.model.replace({ say: JSON.stringify({ verdict: "passed", summary: "Read.", findings: [] }) });
  await button(page, "Review…").click();
  await button(page, "Start the review").click();
  await shows(page, "Review passed");
  await button(page, "Merge…").click();
  await button(page, "Merge").click();
  await shows(page, "Merged into trunk");
  expect({
    subject: git(world.repository, "log", "-1", "--format=%s"),
    colour: git(world.repository, "show", "trunk:colour.txt"),
  }).toEqual({ subject: "Make the colour teal", colour: "teal and blue" });
});
