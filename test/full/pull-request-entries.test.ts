import { expect, it } from "vitest";
import { openEditor } from "../support/editor.ts";
import { connectMcp } from "../support/mcp.ts";
import { requireSandbox } from "./support/confined-world.ts";
import { requireForges } from "./support/forges/index.ts";
import { createForgeWorld } from "./support/forges/world.ts";

requireForges();
requireSandbox();

it("opens a pull request by /pr in an editor", async () => {
  const { rig, ...world } = await createForgeWorld("github");
  const { id, branch } = await world.answered();
  const editor = await openEditor(world);
  expect(await (await editor.load(id)).prompt("/pr Count to two")).toBe("end_turn");
  expect(editor.calls().at(-1).title).toContain("· pushed");
  expect(await rig.requests()).toMatchObject([{ state: "draft", title: "Count to two", head: { branch } }]);
});

it("opens a pull request for another agent, once the settings allow it", async () => {
  const { rig, ...world } = await createForgeWorld("github", { confined: true });
  const { id: task, branch } = await world.answered();
  const { refusal, finish } = await connectMcp(world);
  expect((await refusal("deliver_task", { task, how: "pr" })).code).toBe("forbidden");
  world.configure({ mcp: { deliver: true } });
  expect((await finish("deliver_task", { task, how: "pr" })).delivery).toMatchObject({ state: "pushed" });
  expect(await rig.requests()).toMatchObject([{ state: "draft", head: { branch } }]);
});
