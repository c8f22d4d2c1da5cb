// Deals faults to the built CLI, and exits with 1 if any broke a promise. See docs/crashes.md.
import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { startTemporal } from "../../scripts/temporal.mjs";
import { planFaults, rehearse } from "./plan.mjs";
import { SCENES } from "./scenes.mjs";
import { runTrial } from "./trial.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({
  options: {
    seed: text("1"),
    faults: text("1000"),
    /** Deals no more after this long. */
    minutes: text("Infinity"),
    scenes: text(Object.keys(SCENES).join()),
    lanes: text(String(availableParallelism() + 1)),
    /** Leaves out the pass over every step. */
    sample: { type: "boolean", default: false },
    /** Only kills, at the steps whose name matches. */
    steps: text(),
    /** One fault, as a violation printed it. Its folder is kept if it fails again. */
    only: text(),
    /** Breaks Belay on purpose, in one of the ways in trap.cjs. */
    break: text(),
  },
});

// A disk can be filled only if it is small, and mounting one takes a namespace of the campaign's own.
if (!process.env.CAMPAIGN_UNSHARED) {
  const flags = process.getuid() === 0 ? ["--mount"] : ["--mount", "--user", "--map-root-user"];
  const env = { ...process.env, CAMPAIGN_UNSHARED: "1" };
  process.exit(spawnSync("unshare", [...flags, ...process.argv], { env, stdio: "inherit" }).status ?? 1);
}

const only = values.only && JSON.parse(values.only);
const scenes = only ? [only.scene] : values.scenes.split(",");
const temporal = scenes.some((name) => SCENES[name].remote) ? await startTemporal() : undefined;
const trial = (fault) =>
  runTrial(fault, { temporal: temporal?.address, breaks: values.break, keep: Boolean(only) && !values.break });
const tally = new Map();
let [wanted, dealt, missed, violations] = [Number(values.faults), 0, 0, 0];

async function lane(faults) {
  while (wanted > 0 && performance.now() < Number(values.minutes) * 60_000) {
    const { value: fault } = faults.next();
    if (!fault) return;
    wanted--;
    const { struck, violation, folder = "" } = await trial(fault);
    if (violation)
      console.log(`VIOLATION ${++violations}: ${violation.message}\n  --only '${JSON.stringify(fault)}' ${folder}`);
    // The victim was not there, or the step never came.
    if (!struck) {
      wanted++;
      missed++;
      continue;
    }
    const name = `${fault.kind}${fault.victim ? ` ${fault.victim} ${fault.at ? "at a step" : "at a random moment"}` : ""}`;
    tally.set(name, (tally.get(name) ?? 0) + 1);
    if (++dealt % 100 === 0) console.log(`${dealt} dealt`);
  }
}

try {
  const lanes = Number(values.lanes);
  const faults = only
    ? [only].values()
    : planFaults(values.seed, await rehearse(scenes, lanes, trial), {
        sweep: !values.sample,
        steps: values.steps && new RegExp(values.steps),
      });
  await Promise.all(Array.from({ length: lanes }, () => lane(faults)));
} finally {
  await temporal?.stop();
}
for (const [name, count] of [...tally].sort()) console.log(`${String(count).padStart(5)}  ${name}`);
console.log(`${missed} more found nothing to strike, and are not counted`);
console.log(`${dealt} faults, ${violations} violations`);
process.exit(violations > 0 || dealt === 0 ? 1 : 0);
