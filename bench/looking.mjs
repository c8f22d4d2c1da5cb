// What looking costs with a large file, and with many tasks that share one.
import { execFile, execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { benchAgent, CLI, inTurns, report, withMachines } from "./rig.mjs";

const TASKS = 300;
/** Node cannot ask what its children used. This also adopts a detached supervisor, so that it counts too. */
const MEASURE = `
import ctypes, os, resource, subprocess, sys
ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
try:
    while os.wait(): pass
except ChildProcessError:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)`;

function measure({ cwd, env }, ...args) {
  const output = execFileSync("python3", ["-c", MEASURE, process.execPath, CLI, ...args], {
    cwd,
    env,
    encoding: "utf8",
  });
  const [seconds, megabytes] = output.split(" ").map(Number);
  return { seconds, megabytes };
}

await withMachines(async (createMachine) => {
  for (const megabytes of [15, 50]) {
    const machine = createMachine(`large-${megabytes}`, benchAgent("off"));
    const { id, worktree } = machine.json("run", "chunks 1");
    const text = randomBytes(megabytes * 490_000)
      .toString("hex")
      .replace(/.{49}/g, "$&\n");
    writeFileSync(join(worktree, "large.txt"), text);
    console.log(`\nWith a text file of ${megabytes} MB, the peak of the largest process in MB`);
    for (const args of [["list"], ["show", id], ["diff", id], ["merge", id]])
      report(args[0], measure(machine, ...args).megabytes, 250);
  }

  const machine = createMachine("many", benchAgent("off"));
  const { cwd, env } = machine;
  const lines = Array.from({ length: TASKS }, (_, n) => `line ${n}\n`);
  writeFileSync(join(cwd, "shared.txt"), lines.join(""));
  execFileSync("sh", ["-c", "git add . && git commit -qm Shared"], { cwd, env });
  await inTurns(TASKS, 3, async (n) => {
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, "run", "chunks 1", "--json"], { cwd, env });
    writeFileSync(join(JSON.parse(stdout).worktree, "shared.txt"), lines.with(n, "mine\n").join(""));
  });
  writeFileSync(join(cwd, "newer.txt"), "");
  execFileSync("sh", ["-c", "git add . && git commit -qm Newer"], { cwd, env });
  await sleep(100);
  console.log(`\n${TASKS} tasks that each edit one line of a file, CPU seconds`);
  report("conflicts", measure(machine, "conflicts").seconds, 30);
  report("again, with nothing changed", measure(machine, "conflicts").seconds, 1.5);
  if (machine.json("conflicts").length !== TASKS - 1) throw new Error("Only neighbours conflict, and each of those");
});
