import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { processes } from "../../../src/process/table.ts";
import { cliIn } from "../../support/cli.ts";
import { createRepository, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { cursor, gemini, type RealAgent } from "./agents.ts";
import { type Step, startModelServer } from "./model-server.ts";
import { openOfflineNetwork } from "./offline.ts";

/** The built CLI and a real agent, in a network that holds nothing but a model that follows `steps`. */
export async function withAgent(agent: RealAgent, steps: Step[], files?: Record<string, string>, sandbox?: object) {
  const root = scratchFolder();
  const model = await startModelServer(steps);
  const network = await openOfflineNetwork(model.socketPath);
  onTestFinished(() => network.close().then(model.close));
  const home = join(root, "belay");
  const env = { ...(await agent.prepare(join(root, "user"), network.modelUrl)), BELAY_HOME: home };
  const passed = ["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH"];
  const runtimes = {
    gemini: { adapter: "acp-stdio", command: "gemini", args: gemini.args, env: passed, statePaths: ["~/.gemini"] },
  };
  writeFiles(home, {
    "config.yaml": stringify({
      defaultRuntime: agent.id,
      runtimes,
      approvals: "ask",
      // Only the fixture's model is set somewhere that Belay does not look.
      sandbox: { mode: "required", allowHosts: agent === cursor ? [new URL(network.modelUrl).host] : [], ...sandbox },
      timeouts: { startup: "90s" },
    }),
  });
  const repository = createRepository(join(root, "repository"), files);
  return { ...cliIn({ cwd: repository, env, prefix: network.prefix }), model, network, env, root, home, repository };
}

export const leftOver = (runId: string) => processes.list(`BELAY_RUN=${runId}`).filter(({ marked }) => marked);
