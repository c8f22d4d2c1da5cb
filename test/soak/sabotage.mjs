// For each invariant, a way to break it after the night. One that then still holds proves nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

const note = (night, name, entry) => appendFileSync(join(night.notes, `${name}.log`), `${JSON.stringify(entry)}\n`);
const landed = ({ tasks }) => tasks.filter(({ state }) => state === "delivered");

export const SABOTAGE = {
  "every tree of the target passes"(night) {
    night.write({ "repository/broken/briefly": "" });
    night.commit("Break it");
    night.git("reset", "--hard", "HEAD^");
  },
  "what is delivered has landed once, and nothing else has"(night, report) {
    night.write({ [`repository/work/${landed(report)[0].id}`]: "again" });
    night.commit("Land it again");
  },
  "the checkout is clean": (night) => night.write({ "repository/stray": "" }),
  "no prompt is sent twice": (night) =>
    note(
      night,
      "heard",
      night.noted("heard").find(({ outcome }) => outcome === "worked"),
    ),
  "a task starts from all that it waits for": (night) => note(night, "heard", { id: "t1", lacks: ["t0"] }),
  "what asks for a review lands with one that passed"(night, report) {
    const { id } = landed(report)[0];
    night.tasks.find((task) => task.id === id).isReviewed = true;
    note(night, "heard", { id, outcome: "objected" });
  },
  "every other task has a true reason": (_, report) =>
    Object.assign(landed(report).at(-1), { state: "needs-you", reason: "Failed checks: test." }),
  "no process is left": (night) => once(spawn("sleep", ["600"], { env: night.env, stdio: "ignore" }), "spawn"),
  "each end is told once": (night, { id }) => night.ends.forEach(() => void note(night, "told", { batch: id })),
};
