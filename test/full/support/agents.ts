import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface RealAgent {
  /** Belay's runtime id. */
  id: string;
  executable: string;
  args: string[];
  /** Sets up a scratch HOME, and returns the whole environment to run in: add nothing from `process.env`. */
  prepare(home: string, modelUrl: string): Promise<Record<string, string>>;
}

const installed = fileURLToPath(new URL("../../agents", import.meta.url));
const nodeBin = join(installed, ".node", "bin");
const agentBin = join(installed, "node_modules", ".bin");

export const claude: RealAgent = {
  id: "claude-agent-acp",
  executable: join(agentBin, "claude-agent-acp"),
  args: [],
  prepare: async (home, modelUrl) => ({
    ...(await prepareHome(home)),
    ANTHROPIC_API_KEY: "made-up-anthropic-key",
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // A request for a suggestion carries the main loop's tools, so it would take a step of the script.
    CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
  }),
};

export const gemini: RealAgent = {
  id: "gemini",
  executable: join(agentBin, "gemini"),
  args: ["--acp"],
  async prepare(home, modelUrl) {
    const settings = {
      // With no model named, every turn first asks a router model which one to use.
      model: { name: "gemini-2.5-pro" },
      privacy: { usageStatisticsEnabled: false },
    };
    await mkdir(join(home, ".gemini"), { recursive: true });
    await writeFile(join(home, ".gemini", "settings.json"), JSON.stringify(settings));
    return {
      ...(await prepareHome(home)),
      GEMINI_API_KEY: "made-up-gemini-key",
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // Otherwise it starts a second copy of itself with a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
    };
  },
};

export const agents = [claude, gemini];

/** Why the agents cannot run, if they cannot. */
export function whyNoAgents(): string | undefined {
  const needed = [join(nodeBin, "node"), ...agents.map((agent) => agent.executable)];
  return needed.every(existsSync) ? undefined : "the agents are not installed: run `node scripts/install-agents.mjs`";
}

async function prepareHome(home: string): Promise<Record<string, string>> {
  // Agents leave files in the temp directory, so it goes where the test will delete it.
  const temp = join(home, "tmp");
  await mkdir(temp, { recursive: true });
  return { HOME: home, TMPDIR: temp, PATH: [nodeBin, agentBin, "/usr/local/bin", "/usr/bin", "/bin"].join(delimiter) };
}
