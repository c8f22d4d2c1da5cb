// Measures a confined run's supervisor: its peak memory while it streams, and its CPU while it waits.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { alternate, benchAgent, CLI, median, report, until, usageOf, watchPeaks, withMachines } from "./rig.mjs";

const [ROUNDS, WAIT_MS] = [3, 20_000];

await withMachines(async (create) => {
  const machine = create("own", benchAgent());
  const peak = (script, args) => () => {
    const { variables, peakOf } = watchPeaks(machine);
    execFileSync(process.execPath, args, { cwd: machine.cwd, env: { ...machine.env, ...variables }, stdio: "ignore" });
    return peakOf(script);
  };
  const streams = [100_000, 1_000_000].map((chunks) => peak("supervisor.cjs", [CLI, "run", `chunks ${chunks}`]));
  const [idle, some, many] = (await alternate(ROUNDS, [peak("nothing", ["-e", "0", "nothing"]), ...streams])).map(
    median,
  );
  console.log(`\nA supervisor, against idle Node's ${idle.toFixed(0)} MB, median of ${ROUNDS}`);
  report(`100,000 chunks: ${some.toFixed(0)} MB, ratio`, some / idle, 2);
  report(`1,000,000 chunks: ${many.toFixed(0)} MB, ratio`, many / idle, 2);
  report("the second against the first", many / some, 1.1);

  const { id } = machine.json("run", "ask", "--approvals", "ask", "--detach");
  await until(() => machine.json("inbox").length > 0);
  const { supervisorPid } = machine.json("show", id).run;
  const before = usageOf(supervisorPid).cpuMs;
  await sleep(WAIT_MS);
  const { cpuMs, megabytes } = usageOf(supervisorPid);
  machine.json("stop", id);
  report(`waiting on an approval: ${megabytes.toFixed(0)} MB, % of a core`, ((cpuMs - before) / WAIT_MS) * 100, 1);
});
