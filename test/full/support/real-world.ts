import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { processes } from "../../../src/process/table.ts";
import { cliIn } from "../../support/cli.ts";
import { createRepository, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { openAccounts } from "./accounts.ts";
import { cursor, type RealAgent } from "./agents.ts";
import { furnishHome, readOwnFiles, SETUPS } from "./home/index.ts";
import { PROXY_PORT, startInternet } from "./internet.ts";
import { mirror } from "./mirror.ts";
import { type Step, startModelServer } from "./model-server.ts";
import { openOfflineNetwork } from "./offline.ts";
import { asOrdinaryUser } from "./ordinary-user.ts";

/** A network that holds nothing but a company's proxy, and behind it the vendors, whose models follow `steps`. */
async function openField(steps: Step[], more: Record<number, string>) {
  const model = await startModelServer(steps);
  const accounts = openAccounts();
  const internet = await startInternet(model.socketPath, [accounts.service, mirror]);
  const network = await openOfflineNetwork(model.socketPath, { [PROXY_PORT]: internet.socketPath, ...more });
  onTestFinished(() => network.close().then(model.close));
  return { model, accounts, internet, network };
}

/** Someone in that network with a lived-in home and a project. They have yet to hear of Belay. `more` are sockets by port. */
export async function withUser(
  agent: RealAgent,
  steps: Step[],
  files?: Record<string, string>,
  more: Record<number, string> = {},
) {
  const root = scratchFolder();
  const field = await openField(steps, more);
  const user = join(root, "user");
  const repository = createRepository(join(user, "projects", "shop"), files);
  const place = { home: user, repository, modelUrl: field.network.modelUrl };
  const env = furnishHome(place, agent);
  const prefix = [...field.network.prefix, ...asOrdinaryUser(root, user)];

  /** Runs a program in their project, as they would in their shell. */
  async function shell(...command: string[]) {
    const [program, ...args] = [...prefix, ...command];
    const child = spawn(program, args, { cwd: repository, env, stdio: ["ignore", "pipe", "pipe"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code, stdout, stderr };
  }

  const directly = (prompt: string) => shell(agent.executable, ...agent.direct(prompt));
  const ownFiles = () => readOwnFiles(place);
  const expireLogin = () => writeFiles(user, SETUPS[agent.id].signIns.subscription(place).files);
  return { ...field, root, repository, env, prefix, shell, directly, ownFiles, expireLogin };
}

/** That user with the built CLI, set to ask about everything and to use `agent`. */
export async function withAgent(agent: RealAgent, steps: Step[], files?: Record<string, string>, sandbox?: object) {
  const user = await withUser(agent, steps, files);
  const { repository, env, prefix, network } = user;
  const home = join(env.HOME, ".belay");
  writeFiles(home, {
    "config.yaml": stringify({
      defaultRuntime: agent.id,
      approvals: "ask",
      // Only the fixture's model is set somewhere that Belay does not look.
      sandbox: { mode: "required", allowHosts: agent === cursor ? [new URL(network.modelUrl).host] : [], ...sandbox },
      timeouts: { startup: "90s" },
    }),
  });
  env.BELAY_HOME = home;
  return { ...user, ...cliIn({ cwd: repository, env, prefix }), home };
}

export const leftOver = (runId: string) => processes.list(`BELAY_RUN=${runId}`).filter(({ marked }) => marked);
