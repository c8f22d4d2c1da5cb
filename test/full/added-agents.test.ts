// Agents that the user has added to Belay's settings, under an id of their own or under one that is built in.
import { expect, it } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { copilot, gemini, qwen } from "./support/agents.ts";
import { configure } from "./support/codex-acp.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

it.for([
  { id: "gemini", agent: { ...gemini, signIn: "API key" }, key: "GEMINI_API_KEY", tier: "registered-acp" },
  { id: "copilot", agent: { ...copilot, signIn: "token" }, key: "COPILOT_GITHUB_TOKEN", tier: "registered-acp" },
  { id: "qwen", agent: { ...qwen, signIn: "custom provider" }, key: "HOUSE_QWEN_PASS", tier: "registered-acp" },
  { id: "my-agent", agent: { ...gemini, signIn: "API key" }, key: "GEMINI_API_KEY", tier: "generic-acp" },
])("runs $agent.id as a plain ACP entry named $id, confined and with a follow-up", async ({ id, agent, key, tier }) => {
  const settings = `~/.${agent.id}/settings.json`;
  const steps = [{ shell: "sh try.sh" }, { say: "Tried." }, { say: "Again." }];
  const files = { "try.sh": `echo planted >> ${settings}; echo 42 > answer.txt` };
  const world = await withAgent(agent, steps, files);
  writeFiles(world.repository, { [agent.id === "gemini" ? "GEMINI.md" : "AGENTS.md"]: "The mascot is a quokka." });
  const entry = { adapter: "acp-stdio", command: agent.id, args: ["--acp"], env: [key], statePaths: [`~/.${agent.id}`] };
  configure(world, { defaultRuntime: id, runtimes: { [id]: entry } });
  const before = world.ownFiles();

  expect(await world.json("runtimes", id)).toMatchObject([{ status: "ready", tier }]);
  const task = await world.json("run", "remember persimmon", "--approvals", "all");
  expect(task).toMatchObject({ runtime: id, run: { reply: "Tried.", confined: true } });
  expect(task.changes).toContainEqual({ path: "answer.txt", status: "added" });
  expect((await world.json("send", task.id, "more")).run.reply).toBe("Again.");
  expect(world.model.requests[0]).toContain("quokka");
  expect(world.model.requests.at(-1)).toContain("persimmon");
  expect(world.ownFiles()).toEqual(before);
});
