import { expect, it } from "vitest";
import { claude, codex, opencode } from "./support/agents.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

it.for([
  { agent: codex, enters: /Plan Mode \(Conversational\)/, leaves: /Collaboration Mode: Default/ },
  { agent: opencode, enters: /Plan mode ACTIVE|Plan mode is active/i, leaves: /changed from plan to build/ },
  { agent: claude, enters: /Plan mode is active/, leaves: /approved your plan/ },
])("$agent.id plans in its own mode, and has left it when it builds", async ({ agent, enters, leaves }) => {
  const world = await withAgent(agent, [
    { say: "1. Ask the quokka." },
    { shell: "echo 42 > answer.txt" },
    { say: "Done." },
  ]);
  const { id } = await world.json("run", "work", "--plan", "--approvals", "all", "--detach");
  await world.belay("approve", (await world.pendingRequest()).id);
  expect((await world.json("wait", id)).changes).toMatchObject([{ path: "answer.txt" }]);
  const [planning, building] = world.model.requests;
  expect({
    entered: enters.test(planning),
    left: leaves.test(building.slice(building.lastIndexOf("Ask the quokka"))),
    models: new Set(world.model.models).size,
  }).toEqual({ entered: true, left: true, models: 1 });
});
