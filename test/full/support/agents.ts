import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface RealAgent {
  /** Belay's runtime id. */
  id: string;
  executable: string;
  args: string[];
  /** The arguments with which it answers one prompt by itself, without Belay. */
  direct(prompt: string): string[];
  /** One of the ways that its file under `home/` lists. Without it, the first. */
  signIn?: string;
}

const pinned = fileURLToPath(new URL("../../agents", import.meta.url));
const installed = process.env.BELAY_TEST_AGENTS === "newest" ? join(pinned, ".newest") : pinned;
export const nodeBin = join(pinned, ".node", "bin");
export const agentBin = join(installed, "node_modules", ".bin");

export const claude: RealAgent = {
  id: "claude-agent-acp",
  executable: join(agentBin, "claude-agent-acp"),
  args: [],
  direct: (prompt) => ["--cli", "--print", prompt],
};

export const gemini: RealAgent = {
  id: "gemini",
  executable: join(agentBin, "gemini"),
  args: [],
  direct: (prompt) => ["--yolo", "--prompt", prompt],
};

export const copilot: RealAgent = {
  id: "copilot",
  executable: join(agentBin, "copilot"),
  args: [],
  direct: (prompt) => ["--no-auto-update", "--allow-all-tools", "--prompt", prompt],
};

export const qwen: RealAgent = {
  id: "qwen",
  executable: join(agentBin, "qwen"),
  args: [],
  direct: (prompt) => [prompt],
};

export const grok: RealAgent = {
  id: "grok-acp",
  executable: join(agentBin, "grok"),
  args: [],
  direct: (prompt) => ["--no-auto-update", "--single", prompt],
};

export const codex: RealAgent = {
  id: "codex",
  executable: join(agentBin, "codex"),
  args: [],
  direct: (prompt) => ["exec", prompt],
};

export const opencode: RealAgent = {
  id: "opencode",
  executable: join(agentBin, "opencode"),
  args: [],
  direct: (prompt) => (prompt.startsWith("/") ? ["run", "--command", ...prompt.slice(1).split(" ")] : ["run", prompt]),
};

/** A fixture that follows Cursor's documented contract, and not Cursor itself. */
export const cursor: RealAgent = {
  id: "cursor-agent-acp",
  executable: fileURLToPath(new URL("bin/cursor-agent", import.meta.url)),
  args: [],
  direct: () => [],
};

/** Those that CI has time to take through the main job. */
export const MAIN_AGENTS = [claude, codex, opencode, grok, gemini];
export const REAL_AGENTS = [...MAIN_AGENTS, copilot, qwen];

/** For a project whose commit hooks are real. They need the newer Node too. */
export const hookTools = { modules: join(installed, "node_modules"), nodeBin };

/** Why the agents cannot run, if they cannot. */
export function whyNoAgents(): string | undefined {
  const needed = [join(nodeBin, "node"), ...REAL_AGENTS.map((agent) => agent.executable)];
  return needed.every(existsSync) ? undefined : "the agents are not installed: run `node scripts/install-agents.mjs`";
}
