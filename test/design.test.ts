import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { worldAs } from "./support/vendor.ts";
import { createWorld } from "./support/world.ts";

// The browser is started only by a call of the tool, so any program stands in for it here.
const design = { browser: process.execPath };
const capabilities = { loadSession: true, promptCapabilities: { image: true } };
const options = ["small", "large"].map((value) => ({ value, name: value }));
const session = {
  configOptions: [{ id: "model", name: "Model", category: "model", type: "select", currentValue: "small", options }],
};

async function refusal(world, ...flags: string[]) {
  const { code, json } = await world.belay("design", "a page", "--json", ...flags);
  const designs = join(world.home, "designs");
  expect(code).toEqual(2);
  expect(world.prompts()).toEqual([]);
  expect(existsSync(designs) ? readdirSync(designs) : []).toEqual([]);
  return `${json.error.message} ${json.error.hint}`;
}

it("says how to get a missing Chromium", async () => {
  const world = createWorld({ capabilities }, { settings: { design: { browser: "/nowhere/chromium" } } });
  expect(await refusal(world)).toMatch(/needs Chromium.*nowhere.*apt install chromium.*design\.browser/);
});

it("refuses an agent that takes no images", async () => {
  expect(await refusal(createWorld({}, { settings: { design } }))).toContain("takes no images");
});

it("refuses Claude once it takes no additional directories", async () => {
  const world = worldAs(
    "claude-agent-acp",
    "Usage: claude",
    {
      capabilities,
      session: { modes: { currentModeId: "default", availableModes: [{ id: "default", name: "Ask" }] } },
    },
    { settings: { design }, env: { ANTHROPIC_AUTH_TOKEN: "made-up" } },
  );
  expect(await refusal(world, "--runtime", "claude")).toContain("takes no additional directories");
});

it("refuses a pair that the settings disable, with their reason, also as the default and in a later turn", async () => {
  const disabling = (model: string) => ({
    design: { ...design, disabled: [{ runtime: "fake", model, reason: "it never finishes" }] },
  });
  const world = createWorld({ capabilities, session }, { settings: disabling("small") });
  expect(await refusal(world)).toContain("Design is disabled for fake with small: it never finishes");
  expect((await world.json("runtimes", "fake"))[0].design).toEqual([
    { model: "small", refusal: expect.stringContaining("it never finishes") },
    { model: "large", refusal: null },
  ]);
  world.configure(disabling("large"));
  const { id, outcome } = await world.json("design", "a page");
  world.configure(disabling("small"));
  expect({ outcome, code: (await world.json("design", "more", "--continue", id)).error.code }).toEqual({
    outcome: "needs-attention",
    code: "design-unavailable",
  });
});
