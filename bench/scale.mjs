// Times everyday commands on a large store, against a store that holds only what they show.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { alternate, benchAgent, copyRows, copyTask, median, report, timed, withMachines } from "./rig.mjs";

const [ROUNDS, TASKS, EVENTS_EACH, PAGE, TARGET, LIST_TARGET] = [15, 10_000, 100, 30, 1.2, 6];
const [MERGED, MERGED_TARGET] = [270, 1.5];

await withMachines(async (create) => {
  const [empty, small, large, busy] = ["empty", "small", "large", "busy"].map((name) => create(name, benchAgent()));
  for (const machine of [small, large, busy]) {
    const task = machine.json("run", "chunks 1", "--check", "true");
    writeFileSync(join(task.worktree, "new.txt"), "new\n");
    const missing =
      EVENTS_EACH -
      String(machine.belay("logs", task.id, "--json"))
        .trim()
        .split("\n").length;
    copyRows(machine, "events", "kind = 'message.delta'", missing, { sequence: "1000 + n" });
    copyTask(machine, task, machine === large ? TASKS : PAGE - 1);
  }
  const merged = busy.json("run", "chunks 1", "--check", "true");
  writeFileSync(join(merged.worktree, "merged.txt"), "new\n");
  for (const command of ["check", "merge"]) busy.belay(command, merged.id);
  copyTask(busy, merged, MERGED - 1, "m");

  console.log(`\n${TASKS} tasks with ${TASKS * EVENTS_EACH} events, against ${PAGE}, median of ${ROUNDS}`);
  const compare = async (name, target, ...steps) => {
    const [base, ms] = (
      await alternate(
        ROUNDS,
        steps.map((step) => () => timed(step)),
      )
    ).map(median);
    report(`${name}: ${ms.toFixed(0)} ms against ${base.toFixed(0)} ms, ratio`, ms / base, target);
  };
  const nothing = () => execFileSync(process.execPath, ["-e", "0"], { env: empty.env });
  await compare("list of no task, against `node -e 0`", 3, nothing, () => empty.belay("list"));
  await compare(`list of ${PAGE} tasks, against \`node -e 0\``, LIST_TARGET, nothing, () => large.belay("list"));
  await compare(
    `list --json with ${MERGED} merged tasks besides, against the ${PAGE} alone`,
    MERGED_TARGET,
    () => small.belay("list", "--json"),
    () => busy.belay("list", "--json"),
  );
  for (const args of [["list"], ["show", "t00001"], ["inbox"], ["run", "chunks 1"]])
    await compare(
      args[0],
      TARGET,
      () => small.belay(...args),
      () => large.belay(...args),
    );
});
