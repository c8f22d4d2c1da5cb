// A random graph of tasks, each with a part for its agent to play, and the repository that they work on.
import { createHash } from "node:crypto";

export const ROUNDS = 3;

/** The same seed and name give the same numbers, from 0 to 1. */
export function randomOf(seed, name) {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}

/** These get there by themselves. Each is as likely as its number. */
const CAPABLE = { plain: 30, conflicts: 14, clashes: 12, careless: 8, rude: 6, limited: 6, replaced: 3 };
/** These end with a person. */
const HOPELESS = { stubborn: 2, idle: 2, weakens: 3, crashes: 3, mumbles: 2, empty: 1 };

/** It prints a sum of the work, so that two failures of different trees never read alike. */
export const CHECK = `cat work/* | cksum
test -z "$(ls broken)" || exit 1
grep -rq '^<<<<<<<' shared && exit 1
for one in clash/*.0; do test -e "$one" -a -e "\${one%0}1" && exit 1; done
exit 0
`;

export const TESTS = 'it("adds", () => {});\nit("subtracts", () => {});\n';

export const FILES = {
  "check.sh": CHECK,
  "test/sums.test.js": TESTS,
  ".belay/config.yaml": JSON.stringify({ checks: { test: "sh check.sh" } }),
  "work/start": "",
  "broken/.keep": "",
  "shared/.keep": "",
  "clash/.keep": "",
};

export function planTasks(seed, size) {
  const random = randomOf(seed, "graph");
  const pick = (list) => list[Math.floor(random() * list.length)];
  const parts = Object.entries({ ...CAPABLE, ...HOPELESS }).flatMap(([part, weight]) => Array(weight).fill(part));
  const tasks = [];
  for (let n = 0; n < size; n++) {
    const part = pick(parts);
    // Few build on a hopeless task, or most of the graph would never run.
    const candidates = tasks.filter((task) => task.part in CAPABLE || random() < 0.3);
    const parents = candidates.length > 0 ? pick([0, 0, 0, 1, 1, 2]) : 0;
    tasks.push({
      id: `t${n}`,
      part,
      /** Counts those with its part. Neighbours in that count conflict or clash. */
      nth: tasks.filter((task) => task.part === part).length,
      after: [...new Set(Array.from({ length: parents }, () => pick(candidates).id))],
      isReviewed: part === "rude" || part === "mumbles" || random() < 0.2,
    });
  }
  return tasks;
}

export function batchOf(tasks) {
  return {
    deliver: "merge",
    fix: ROUNDS,
    tasks: tasks.map(({ id, part, after, isReviewed }) => ({
      id,
      prompt: `Soak ${id}`,
      after,
      ...(isReviewed && { review: "second" }),
      ...(part === "replaced" && { fallback: "second" }),
    })),
  };
}
