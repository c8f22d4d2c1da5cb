// Compares a turn through `belay run` with the same scripted turn in each real agent's own headless mode. Both run as
// in the tests: in a loopback-only network, with a lived-in scratch home. ROUNDS and AGENTS (ids) choose less or more.
import { register } from "node:module";
import { withCleanups } from "./cleanups.mjs";
import { alternate, benchAgent, CLI, median, withMachines } from "./rig.mjs";

register("./test-support-hooks.mjs", import.meta.url);
const { REAL_AGENTS, whyNoAgents } = await import("../test/full/support/agents.ts");
const { whyNoOfflineNetwork } = await import("../test/full/support/offline.ts");
const { withAgent } = await import("../test/full/support/real-world.ts");

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const PROMPT = "hello";
const REPLY = "A scripted reply.";
/** Reads the clock in the user's shell, so that entering the network and becoming that user do not count. */
const STOPWATCH = ["bash", "-c", 'began=$EPOCHREALTIME; "$@" && echo "clock $began $EPOCHREALTIME"', "bash"];

/** The milliseconds of a command, and those before its request reached the model. */
async function measure({ model, shell }, command) {
  model.replace({ say: REPLY });
  const asked = model.request(model.requests.length).then(Date.now);
  const { code, stdout, stderr } = await shell(...STOPWATCH, ...command);
  if (code !== 0 || !stdout.includes(REPLY)) throw new Error(`${command.join(" ")} gave ${code}: ${stdout}${stderr}`);
  const [began, ended] = /clock (\S+) (\S+)\n$/.exec(stdout).slice(1);
  return { total: (ended - began) * 1000, before: (await asked) - began * 1000 };
}

async function compare(agent) {
  const world = await withAgent(agent, []);
  const commands = [
    [agent.executable, ...agent.direct(PROMPT)],
    [process.execPath, CLI, "run", PROMPT],
  ];
  const samples = await alternate(
    ROUNDS,
    commands.map((command) => () => measure(world, command)),
  );
  const [alone, belay] = samples.map((all) => ({
    total: Math.round(median(all.map(({ total }) => total))),
    before: Math.round(median(all.map(({ before }) => before))),
  }));
  const more = (part) => `${belay[part] < alone[part] ? "" : "+"}${belay[part] - alone[part]} ms`;
  console.log(
    `  ${agent.id.padEnd(16)} ${belay.total} ms against ${alone.total} ms: ratio ${(belay.total / alone.total).toFixed(2)},`,
    `${more("total")} (${more("before")} before the model is asked)`,
  );
}

const obstacle = whyNoOfflineNetwork() ?? whyNoAgents();
if (obstacle) throw new Error(`The agents cannot be measured: ${obstacle}.`);
// The user there may not be able to write Belay's bytecode, which an installation of their own would have.
await withMachines((create) => create("warm", benchAgent()).belay("run", "chunks 1"));

console.log(`\nA turn through Belay against the agent's own headless mode, median of ${ROUNDS}`);
const chosen = REAL_AGENTS.filter(({ id }) => process.env.AGENTS?.split(",").includes(id) ?? true);
for (const agent of chosen) await withCleanups(() => compare(agent));
