// How soon a task in a repository of many files gets its prompt, against `git worktree add`.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { alternate, benchAgent, median, report, timed, timeToPrompt, withMachines } from "./rig.mjs";

const [FOLDERS, FILES_EACH, ROUNDS, TARGET] = [1000, 50, 5, 1.2];

await withMachines(async (create) => {
  const { cwd, env } = create("own", benchAgent());
  const run = (command, ...args) => execFileSync(command, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
  for (let n = 0; n < FOLDERS; n++) {
    const folder = join(cwd, `part-${n % 20}`, `module-${n}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < FILES_EACH; file++)
      writeFileSync(join(folder, `${file}.txt`), randomBytes(1000).toString("hex"));
  }
  run("sh", "-c", "git add . && git -c gc.auto=0 commit -qm Files && git gc -q");

  let added = 0;
  // What the step before has left unwritten would slow this one.
  const settled = (step) => () => {
    run("sync");
    return step();
  };
  const steps = [() => timed(() => run("git", "worktree", "add", `../plain-${added++}`)), () => timeToPrompt(run)];
  const [plain, task] = (await alternate(ROUNDS, steps.map(settled))).map(median);
  console.log(`\nA repository of ${FOLDERS * FILES_EACH} files, median of ${ROUNDS}`);
  report(`a later task's prompt: ${task.toFixed(0)} ms against ${plain.toFixed(0)} ms, ratio`, task / plain, TARGET);
});
