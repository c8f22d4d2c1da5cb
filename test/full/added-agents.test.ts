// Agents that the user has added to Belay's settings, under an id of their own or under one that is built in.
import { expect, it } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { openDatabase } from "../support/sqlite.mjs";
import { copilot, gemini, qwen } from "./support/agents.ts";
import { configure } from "./support/codex-acp.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

const entryFor = (command: string, key: string) => ({
  adapter: "acp-stdio",
  command,
  args: ["--acp"],
  env: [key],
  statePaths: [`~/.${command}`],
});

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
  configure(world, { defaultRuntime: id, runtimes: { [id]: entryFor(agent.id, key) } });
  const before = world.ownFiles();

  expect(await world.json("runtimes", id)).toMatchObject([{ status: "ready", problem: null, tier }]);
  const task = await world.json("run", "remember persimmon", "--approvals", "all");
  expect(task).toMatchObject({ runtime: id, run: { reply: "Tried.", confined: true } });
  expect(task.changes).toContainEqual({ path: "answer.txt", status: "added" });
  expect((await world.json("send", task.id, "more")).run.reply).toBe("Again.");
  expect(world.model.requests[0]).toContain("quokka");
  expect(world.model.requests.at(-1)).toContain("persimmon");
  expect(world.ownFiles()).toEqual(before);
});

it("goes on with a stored task of `gemini` that began as a generic agent's, and now asks", async () => {
  const steps = [{ say: "Noted." }, { write: { path: "answer.txt", content: "42\n" } }, { say: "Written." }];
  const world = await withAgent({ ...gemini, signIn: "API key" }, steps);
  const entry = entryFor("gemini", "GEMINI_API_KEY");
  configure(world, { runtimes: { "my-agent": entry } });
  const { id } = await world.json("run", "remember persimmon", "--runtime", "my-agent");
  await world.json("controls", id, "mode", "yolo");
  const db = openDatabase(world.home);
  db.exec(`UPDATE tasks SET runtime = 'gemini'; UPDATE runs SET manifest = replace(manifest, 'my-agent', 'gemini')`);
  db.close();
  configure(world, { runtimes: { gemini: entry } });

  const following = world.json("send", id, "write it down");
  await world.belay("approve", (await world.pendingRequest()).id);
  expect(await following).toMatchObject({ runtime: "gemini", run: { state: "completed", reply: "Written." } });
  expect(world.model.requests[1]).toMatch(/persimmon.*Noted\./s);
});
