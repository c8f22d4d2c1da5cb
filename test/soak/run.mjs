// Runs a night's batch under faults, and exits with 1 if an invariant breaks. See docs/crashes.md.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { INVARIANTS, movesOf } from "./invariants.mjs";
import { Night } from "./night.mjs";
import { planTasks, randomOf } from "./plan.mjs";
import { SABOTAGE } from "./sabotage.mjs";

const { SOAK_SEED: seed = "1", SOAK_TASKS: size = "200", SOAK_RUNS_PER_KILL: runsPerKill = "10" } = process.env;
const EXIT_MS = 10_000;

const night = new Night(planTasks(seed, Number(size)));
const random = randomOf(seed, "kills");
const began = Date.now();
let violations = 0;

function tally(name, values) {
  const counts = [...new Set(values)]
    .sort()
    .map((value) => `${values.filter((each) => each === value).length} ${value}`);
  console.log(`${name}: ${counts.join(", ")}`);
}

function violate(message) {
  console.log(`VIOLATION ${++violations}: ${message}`);
}

async function judge(id) {
  // The last processes exit just after the end.
  for (const end = Date.now() + EXIT_MS; night.processes().length > 0 && Date.now() < end; ) await sleep(100);
  const report = await night.belay(["batches", id]);
  for (const [name, find] of Object.entries(INVARIANTS))
    for (const found of find(night, report)) violate(`${name}: ${found}`);
  return report;
}

function summarize({ tasks }) {
  const prompts = night.noted("heard").filter(({ prompt }) => prompt);
  const kindOf = ({ state, reason }) => (state === "needs-you" ? JSON.stringify(reason) : state);
  console.log(`${Math.round((Date.now() - began) / 1000)} s, ${movesOf(night).length} moves of the target`);
  tally("tasks", tasks.map(kindOf));
  tally(
    "prompts",
    prompts.map(({ kind, outcome }) => (outcome === "refused" ? outcome : kind)),
  );
  tally(
    "kills",
    night.kills.map(({ victim }) => victim),
  );
}

console.log(`Seed ${seed}, ${size} tasks, in ${night.folder}`);
try {
  const { id, error } = await night.belay(["batch", join(night.disk, "night.yaml"), "--detach"]);
  if (error) throw new Error(error.message);
  await night.untilEnd(random, Number(runsPerKill));
  let report = await judge(id);
  summarize(report);

  // In the morning a person follows up on one task, which makes a second end.
  const cutOff = report.tasks.find(({ reason }) => /has no changes|Failed checks|exited|supervised/.test(reason));
  if (cutOff) {
    await night.belay(["send", cutOff.taskId, `Soak ${cutOff.id} once more`, "--detach"]);
    await night.untilEnd(random);
    report = await judge(id);
  }
  console.log(`${night.ends.length} ends, ${night.noted("told").length} notifications`);

  // It would spoil the evidence of a violation.
  if (violations === 0)
    for (const [name, find] of Object.entries(INVARIANTS)) {
      await SABOTAGE[name](night, report);
      if (find(night, report).length === 0) violate(`sabotage went unnoticed: ${name}`);
    }
} catch (error) {
  violate(error.stack);
}
night.strike();
if (violations === 0) night.remove();
console.log(violations > 0 ? `${violations} violations` : "No violation, and each invariant noticed its sabotage");
process.exit(violations > 0 ? 1 : 0);
