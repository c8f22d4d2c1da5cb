import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { afterAll, onTestFinished } from "vitest";
import { startTemporal, TEMPORAL } from "../../../scripts/temporal.mjs";
import { startBoard } from "../../support/board.ts";
import type { cliIn } from "../../support/cli.ts";
import { until } from "../../support/scratch.ts";
import { createWorld } from "../../support/world.ts";
import { requirePrerequisite } from "./prerequisites.ts";

type Cli = ReturnType<typeof cliIn>;
type Setting = NonNullable<Parameters<typeof createWorld>[1]>;

const LINK = fileURLToPath(new URL("link.mjs", import.meta.url));

export function requireTemporal() {
  requirePrerequisite(
    existsSync(TEMPORAL) ? undefined : "Temporal is not installed: run `node scripts/install-agents.mjs`",
  );
}

/** `belay worker` in `machine`, which reaches the board and Temporal through a link that the test can break. */
export async function startWorker(machine: Pick<Cli, "start">, { token, ports, prefix = [], flags = [] }) {
  const [command, ...args] = [...prefix, process.execPath, LINK, ...ports.map(String)];
  const link = spawn(command, args, { env: {}, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(link.stdout)[Symbol.asyncIterator]();
  const [board, temporal] = (await lines.next()).value.split(" ");
  const { child, output, done } = machine.start(
    ["worker", "--json", "--board", `http://127.0.0.1:${board}`, "--temporal", `127.0.0.1:${temporal}`, ...flags],
    { env: { BELAY_WORKER_TOKEN: token } },
  );
  const kill = async () => {
    child.kill("SIGKILL");
    await done;
  };
  onTestFinished(() => kill().finally(() => link.kill("SIGKILL")));
  await until(() => output.stdout.includes("\n") || child.exitCode !== null);
  const setLink = async (state: "up" | "down" | "half" | "lossy") => {
    link.stdin.write(`${state}\n`);
    await lines.next();
  };
  return { ...JSON.parse(output.stdout), child, output, done, kill, setLink, token };
}

/** An agent that runs its prompt, up to any feedback from Belay, as the body of a function of `agent`. */
const OBEDIENT = {
  capabilities: { loadSession: true, sessionCapabilities: { fork: {} } },
  turn: (agent, prompt) =>
    /^(Belay ran|Review)/.test(prompt)
      ? new Function("agent", agent.data[prompt.split(" ")[0]])(agent)
      : new Function("agent", `return (async () => { ${prompt} })()`)(agent),
};

/** One Temporal for the enclosing suite, and for each test a board of its own that has no agent installed. */
export function useCluster() {
  requireTemporal();
  let shared: ReturnType<typeof startTemporal> | undefined;
  afterAll(async () => (await shared)?.stop());

  return async function createCluster({
    lease = "60s",
    cluster,
    settings,
    temporal: own,
    ...setting
  }: Setting & Record<string, unknown> = {}) {
    if (!own) shared ??= startTemporal();
    const temporal = own ?? (await shared);
    const world = createWorld({}, setting);
    const runtimes = { fake: { ...world.fake, command: "/not/installed" } };
    world.configure({ runtimes, cluster: { temporal: temporal.address, lease, ...cluster }, ...settings });
    const board = await startBoard(world);

    /** A machine of its own, with no repository. */
    async function addWorker(
      name: string,
      { flags = [], machine, token, twin, ...rest }: Setting & Record<string, unknown> = {},
    ) {
      machine ??= createWorld(OBEDIENT, { ...rest, files: null });
      if (twin) machine.configure({ runtimes: { fake: machine.fake, twin: machine.fake } });
      token ??= (await world.json("worker", "token")).token;
      const ports = [board.port, temporal.port];
      return { ...(await startWorker(machine, { token, ports, flags: ["--name", name, ...flags] })), machine };
    }
    return {
      world,
      board,
      temporal,
      addWorker,
      run: (prompt: string, ...flags: string[]) => world.belay("run", prompt, "--remote", "--json", ...flags),
      detach: (prompt: string, ...flags: string[]) => world.json("run", prompt, "--remote", "--detach", ...flags),
    };
  };
}
