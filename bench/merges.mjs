// Counts how often the checks run while `belay merge` lands many tasks.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { benchAgent, report, withMachines } from "./rig.mjs";

const TASKS = 20;
const ALONE = 2;
const WITH_CULPRIT = 12;
const CHECK = 'echo >> "$HOME/checked"; ! test -e culprit -a -e victim';

/** The culprit passes alone. It fails with the first task, or if it is first itself, with what the target has gained. */
function countChecks(machine, culprit) {
  const counted = () => readFileSync(join(machine.env.HOME, "checked"), "utf8").length;
  const names = Array.from({ length: TASKS }, (_, n) => (n === culprit ? "culprit" : n === 0 ? "victim" : `task-${n}`));
  const start = (name) => machine.json("run", `write ${name}`, "--check", CHECK).id;
  const ids = names.map(start);
  if (culprit === 0) machine.belay("merge", start("victim"));
  const before = counted();
  try {
    machine.belay("merge", ...ids);
  } catch (error) {
    if (culprit === undefined) throw error;
  }
  const missing = names.filter((name) => !readdirSync(machine.cwd).includes(name));
  if (missing.join() !== (culprit === undefined ? "" : "culprit")) throw new Error(`These did not land: ${missing}`);
  return counted() - before;
}

await withMachines((create) => {
  console.log(`\nRuns of the checks to merge ${TASKS} tasks`);
  report("all independent", countChecks(create("alone", benchAgent("off"))), ALONE);
  for (const at of [0, TASKS / 2, TASKS - 1])
    report(`the culprit is number ${at + 1}`, countChecks(create(`at-${at}`, benchAgent("off")), at), WITH_CULPRIT);
});
