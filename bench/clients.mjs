// Compares `belay run` with `acpx exec` and a bare client, on one scripted agent.
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { alternate, benchAgent, CLI, here, median, report, timed, watchPeaks, withMachines } from "./rig.mjs";

const ROUNDS = 11;
/** Belay's wall time as a share of acpx's, by the number of chunks. */
const TARGETS = new Map([
  [1, 0.4],
  [100_000, 0.3],
]);
const SANDBOX_TARGET_MS = 150;

const [node, agent] = [process.execPath, here("agent.mjs")];
// acpx needs a newer Node than Belay does. The agent always runs on this one.
const acpx = [here("../test/agents/.node/bin/node"), here("../test/agents/node_modules/acpx/dist/cli.js")];
const CLIENTS = {
  bare: [node, here("bare-client.mjs"), agent],
  acpx: [...acpx, "--agent", `"${node}" "${agent}"`, "--approve-all", "--format", "text", "exec"],
  belay: [node, CLI, "run"],
  unconfined: [node, CLI, "run", "--sandbox", "off"],
};

async function measure(machine, [command, ...args], chunks) {
  const { variables, peakOf } = watchPeaks(machine);
  const file = join(machine.home, "output");
  const output = openSync(file, "w");
  const options = { cwd: machine.cwd, env: { ...machine.env, ...variables }, stdio: ["ignore", output, "pipe"] };
  let result;
  const ms = await timed(() => (result = spawnSync(command, [...args, `chunks ${chunks}`], options)));
  closeSync(output);
  const printed = readFileSync(file, "utf8").match(/^chunk \d+$/gm)?.length;
  if (result.status !== 0 || printed !== chunks)
    throw new Error(`${args[0]} exited with ${result.status} after ${printed} chunks: ${result.stderr}`);
  const scripts = args[0] === CLI ? [CLI, "supervisor.cjs"] : [args[0]];
  return { ms, megabytes: Math.max(...(await Promise.all(scripts.map(peakOf)))) };
}

await withMachines(async (create) => {
  const machine = create("own", benchAgent());
  for (const [chunks, target] of TARGETS) {
    const samples = await alternate(
      ROUNDS,
      Object.values(CLIENTS).map((client) => () => measure(machine, client, chunks)),
    );
    const medians = samples.map((all) => ({
      ms: median(all.map(({ ms }) => ms)),
      megabytes: median(all.map(({ megabytes }) => megabytes)),
    }));
    console.log(`\n${chunks} chunk(s), median of ${ROUNDS}`);
    for (const [n, name] of Object.keys(CLIENTS).entries())
      console.log(`  ${name.padEnd(10)} ${medians[n].ms.toFixed(0)} ms, ${medians[n].megabytes.toFixed(0)} MB`);
    const [bare, rival, belay, unconfined] = medians;
    console.log(`  time against the bare client: ${(belay.ms / bare.ms).toFixed(1)}`);
    report("time against acpx", belay.ms / rival.ms, target);
    report("the largest process's memory against acpx", belay.megabytes / rival.megabytes, 1);
    report("ms that the sandbox adds", belay.ms - unconfined.ms, SANDBOX_TARGET_MS);
  }
});
