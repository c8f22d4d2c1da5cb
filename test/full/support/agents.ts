import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeFiles } from "../../support/scratch.ts";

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
    writeFiles(home, { ".gemini/settings.json": JSON.stringify(settings) });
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

export const grok: RealAgent = {
  id: "grok-acp",
  executable: join(agentBin, "grok"),
  args: [],
  prepare: async (home, modelUrl) => ({
    ...(await prepareHome(home)),
    XAI_API_KEY: "made-up-xai-key",
    GROK_XAI_API_BASE_URL: `${modelUrl}/v1`,
  }),
};

export const codex: RealAgent = {
  id: "codex",
  executable: join(agentBin, "codex"),
  args: [],
  async prepare(home, modelUrl) {
    const settings = `model = "gpt-5.5"
model_provider = "scripted"

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`;
    writeFiles(home, { ".codex/config.toml": settings });
    return { ...(await prepareHome(home)), OPENAI_API_KEY: "made-up-openai-key" };
  },
};

export const opencode: RealAgent = {
  id: "opencode",
  executable: join(agentBin, "opencode"),
  args: [],
  async prepare(home, modelUrl) {
    const model = (input: string[]) => ({
      tool_call: true,
      attachment: input.includes("image"),
      modalities: { input, output: ["text"] },
      limit: { context: 100_000, output: 4000 },
      cost: { input: 1000, output: 2000 },
      variants: { low: { reasoningEffort: "low" }, high: { reasoningEffort: "high" } },
    });
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${modelUrl}/v1`, apiKey: "made-up-provider-key" },
      models: { seeing: model(["text", "image"]), other: model(["text", "image"]), blind: model(["text"]) },
    };
    const settings = { model: "scripted/seeing", enabled_providers: ["scripted"], provider: { scripted } };
    writeFiles(home, { ".config/opencode/opencode.json": JSON.stringify(settings) });
    return { ...(await prepareHome(home)), OPENCODE_DISABLE_MODELS_FETCH: "1" };
  },
};

/** A fixture that follows Cursor's documented contract, and not Cursor itself. */
export const cursor: RealAgent = {
  id: "cursor-agent-acp",
  executable: fileURLToPath(new URL("bin/cursor-agent", import.meta.url)),
  args: [],
  async prepare(home, modelUrl) {
    writeFiles(home, { ".cursor/fixture.json": JSON.stringify({ modelUrl }) });
    const env = await prepareHome(home);
    return {
      ...env,
      PATH: `${dirname(cursor.executable)}${delimiter}${env.PATH}`,
      CURSOR_API_KEY: "made-up-cursor-key",
    };
  },
};

/** For a project whose commit hooks are real. They need the newer Node too. */
export const hookTools = { modules: join(installed, "node_modules"), nodeBin };

const agents = [claude, gemini, grok, codex, opencode];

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
