import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { claude, codex, grok, opencode } from "./support/agents.ts";
import { requirePrerequisite, requireRealAgents, whyMissing } from "./support/prerequisites.ts";
import { leftOver, withAgent } from "./support/real-world.ts";

requireRealAgents();
requirePrerequisite(whyMissing("chromium"));

const SKILL = fileURLToPath(new URL("../../skills/design/visual-direction/SKILL.md", import.meta.url));
const inspect = (operation: string) => ({
  mcp: { server: "belay-design", tool: "inspect_design", input: { operation } },
});

it("has a team of three runtimes answer, challenge and correct", async () => {
  const objection = {
    say: JSON.stringify({
      verdict: "needs-changes",
      summary: "No.",
      findings: [{ severity: "major", title: "It is a medlar" }],
    }),
  };
  const world = await withAgent(codex, [{ say: "It is a quince." }, objection, objection, { say: "A medlar, then." }]);
  const runtimes = ["codex", "claude", "opencode"].flatMap((name) => ["--runtime", name]);
  const { messages } = await world.json("discuss", "which fruit?", "--mode", "team", ...runtimes);
  expect(messages.slice(1)).toMatchObject([
    { role: "lead", runtime: codex.id, text: "It is a quince." },
    { role: "skeptic", runtime: claude.id, critique: { verdict: "needs-changes" } },
    { role: "verifier", runtime: opencode.id, critique: { verdict: "needs-changes" } },
    { role: "correction", runtime: codex.id, text: "A medlar, then." },
  ]);
  expect(
    world.model.requests.map((request) => ["quince", "medlar"].filter((word) => request.includes(word)).length),
  ).toEqual([0, 1, 1, 2]);
});

it.for([
  { agent: codex, read: { shell: `cat ${SKILL}` } },
  { agent: opencode, read: { tool: { name: "read", input: { filePath: SKILL } } } },
  { agent: claude, read: { tool: { name: "Read", input: { file_path: SKILL } } } },
  { agent: grok, read: { tool: { name: "read_file", input: { target_file: SKILL } } } },
])(
  "$agent.id reads a guide, opens a candidate, shows its model the screenshot, and reaches Ready",
  async ({ agent, read }) => {
    const page = { write: { path: "index.html", content: "<h1>Persimmon</h1>\n" } };
    const world = await withAgent(agent, [
      read,
      page,
      inspect("open_candidate"),
      inspect("screenshot"),
      { say: "Done." },
    ]);
    const design = await world.json("design", "a page", "--approvals", "edits", "--detach");
    const { run } = await world.json("wait", design.id);
    expect(await world.json("designs")).toMatchObject([{ outcome: "ready", reason: null, revision: 1 }]);
    const [first, guided, , opened, shown] = world.model.requests;
    expect(first.includes(SKILL)).toEqual(true);
    expect(first.includes("one focal point")).toEqual(false);
    expect(guided.includes("one focal point")).toEqual(true);
    expect(opened).toMatch(/heading \W+Persimmon/);
    // The start of a PNG of 1280 by 800 pixels.
    const picture = "iVBORw0KGgoAAAANSUhEUgAABQAAAAMg";
    expect(opened.includes(picture)).toEqual(false);
    expect(shown.includes(picture)).toEqual(true);
    expect(leftOver(run.id)).toEqual([]);
    const [{ controls = [] } = {}] = payloads(await world.events(design.id), "controls.observed");
    if (agent === grok) expect(controls.find(({ category }) => category === "effort").value).toBe("low");
  },
);

it("refuses Design on a model that the live catalog lists without images", async () => {
  const world = await withAgent(opencode, []);
  const { error } = await world.json("design", "a page", "--model", "scripted/blind");
  expect({ message: error.message, requests: world.model.requests }).toEqual({
    message: expect.stringContaining("scripted/blind takes no images"),
    requests: [],
  });
});
