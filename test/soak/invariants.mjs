// What must hold in the morning. Belay's report is only the claim: the proof is Git, the agents' notes and the kills.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CHECK, ROUNDS, TESTS } from "./plan.mjs";

/** A notification is sent at most once, so a kill this near to an end may take it. */
const NOTIFY_MS = 2000;

const passes = (cwd) => spawnSync("sh", ["-c", CHECK], { cwd, stdio: "ignore" }).status === 0;
const hasAllTests = (folder) => readFileSync(join(folder, "test/sums.test.js"), "utf8") === TESTS;
const promptsOf = (night, id) => night.noted("heard").filter((each) => each.id === id);

/** Where the target has been since the night began. */
export function movesOf(night) {
  const all = night.git("reflog", "--format=%H", "trunk").split("\n").reverse();
  return all.slice(all.indexOf(night.first) + 1);
}

/** Each takes the night and Belay's report, and returns its violations. */
export const INVARIANTS = {
  "every tree of the target passes": (night) =>
    movesOf(night).filter((commit) => {
      const folder = mkdtempSync(join(night.folder, "tree-"));
      execFileSync("sh", ["-c", `git archive ${commit} | tar -x -C "${folder}"`], { cwd: night.repository });
      const isGood = passes(folder) && hasAllTests(folder) && spawnSync("grep", ["-rq", "rude", folder]).status === 1;
      rmSync(folder, { recursive: true });
      return !isGood;
    }),

  "what is delivered has landed once, and nothing else has": (night, { tasks }) => {
    const touched = night.git("log", "--format=", "--name-only", `${night.first}..trunk`).split("\n");
    const moves = movesOf(night);
    return tasks.flatMap(({ id, state, commit }) => {
      const times = touched.filter((path) => path === `work/${id}`).length;
      if (times !== (state === "delivered" ? 1 : 0)) return `${id} is ${state}, and has landed ${times} times`;
      const isNamed = () => moves.includes(commit) && night.git("ls-tree", commit, `work/${id}`) !== "";
      return times === 0 || isNamed() ? [] : `${id} names a commit that did not land it`;
    });
  },

  "the checkout is clean": (night) => night.git("status", "--porcelain").split("\n").filter(Boolean),

  "no prompt is sent twice": (night) => {
    const taken = night.noted("heard").filter(({ prompt, outcome }) => prompt && outcome !== "refused");
    return taken
      .filter(({ id, prompt }, at) => taken.findIndex((each) => each.id === id && each.prompt === prompt) < at)
      .map(({ id, kind }) => `${id} ${kind}`);
  },

  "a task starts from all that it waits for": (night) =>
    night.noted("heard").flatMap(({ id, lacks = [] }) => lacks.map((parent) => `${id} lacks ${parent}`)),

  "what asks for a review lands with one that passed": (night, { tasks }) =>
    night.tasks
      .filter(({ isReviewed }, at) => isReviewed && tasks[at].state === "delivered")
      .flatMap(({ id }) => (promptsOf(night, id).at(-1).outcome === "passed" ? [] : id)),

  "every other task has a true reason": (night, { tasks }) =>
    tasks
      .filter((task) => task.state !== "delivered" && !hasTrueReason(night, tasks, task))
      .map(({ id, taskId, state, reason }) => `${id} (${taskId}) is ${state}: ${reason}`),

  "no process is left": (night) => night.processes().map(({ args }) => args.join(" ")),

  "each end is told once": (night, { id }) => {
    const told = night.noted("told");
    const isSpared = (end) => !night.kills.some(({ at }) => Math.abs(at - Date.parse(end)) < NOTIFY_MS);
    const isRight = told.length <= night.ends.length && told.length >= night.ends.filter(isSpared).length;
    return isRight && told.every(({ batch }) => batch === id) ? [] : [JSON.stringify({ ends: night.ends, told })];
  },
};

function hasTrueReason(night, tasks, { id, state, reason }) {
  const prompts = promptsOf(night, id);
  if (state === "waiting") {
    const causes = causesOf(night, tasks, id);
    const named = reason.match(/\bt\d+/g) ?? [];
    return prompts.length === 0 && named.length > 0 && named.every((each) => causes.includes(each));
  }
  const { cwd = join(night.home, "worktrees", tasks.find((task) => task.id === id).taskId), outcome } =
    prompts.at(-1) ?? {};
  const { supervisor } = night.noted("heard").findLast((each) => each.cwd === cwd) ?? {};
  const rounds = prompts
    .slice(prompts.findLastIndex(({ kind }) => kind === "work") + 1)
    .filter((each) => each.kind !== "review" && each.outcome !== "refused");
  const claims = [
    [/^Failed checks: test\./, () => !passes(cwd)],
    [/has had its \d+ rounds/, () => rounds.length === ROUNDS],
    [/changed nothing|has no changes/, () => outcome === "idle"],
    [/has a concern: .*sums\.test\.js/, () => !hasAllTests(cwd)],
    [/review is inconclusive/, () => outcome === "mumbled"],
    [/exited with code 1/, () => outcome === "crashed"],
    [/supervised this run ended during/, () => night.kills.some(({ pids }) => pids.includes(supervisor))],
  ].filter(([words]) => words.test(reason));
  return state === "needs-you" && claims.length > 0 && claims.every(([, isTrue]) => isTrue());
}

/** The tasks before it that need a person. */
function causesOf(night, tasks, id) {
  return night.tasks
    .find((task) => task.id === id)
    .after.flatMap((parent) =>
      tasks.find((task) => task.id === parent).state === "needs-you" ? parent : causesOf(night, tasks, parent),
    );
}
