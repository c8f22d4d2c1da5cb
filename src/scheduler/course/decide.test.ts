import fc from "fast-check";
import { expect, it } from "vitest";
import { newCourse } from "../../model/course-record.ts";
import { decide } from "./decide.ts";

const { constantFrom: oneOf, boolean, record } = fc;
/** Mostly the first, so that many situations get as far as a delivery. */
const usually = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: oneOf(...others) });

const facts = record({
  purpose: oneOf("edit", "check", "review", "update", "merge", "pr"),
  error: usually(null, "usage-limit", "supervisor-lost", "merge-conflict", "agent-error", "forge-down"),
  promptSent: boolean(),
  stopped: usually(false, true),
  edited: usually(false, true),
  unreadable: usually(false, true),
  check: usually("passed", "failed", "stale", "missing"),
  concern: usually(false, true),
  review: usually("passed", "needs-changes", "inconclusive", "stale", "missing"),
  deliver: oneOf("none", "merge", "pr"),
  used: fc.nat(3),
  rounds: fc.nat(3),
  isWoken: boolean(),
});

function moveFor(given) {
  const { purpose, error, promptSent, stopped, edited, check, concern, review, deliver, used, rounds, isWoken } = given;
  const runOf = (id: string, job: object, code = null) => ({
    id,
    job: { fix: used, actor: { kind: "rule" }, ...job },
    startedAt: "then",
    promptSent,
    checkpoint: { tree: id },
    outcome: {
      state: code ? "failed" : "completed",
      error: code && { code, message: code, next: { operation: "update", input: {} } },
    },
  });
  const runs = [runOf("first", { purpose: "edit" }), { ...runOf("last", { purpose }, error), stopRequested: stopped }];
  const findings = review === "needs-changes" ? [{ severity: "major" }] : [];
  const task = {
    id: "task",
    run: { state: purpose === "edit" && error ? "failed" : "completed" },
    tree: given.unreadable ? null : edited ? "other" : "last",
    warnings: given.unreadable ? ["The disk is full."] : [],
    unsent: [],
    changes: given.unreadable ? [] : [{}],
    concerns: concern ? [{ kind: "tests-deleted", path: "a", message: "is gone" }] : [],
    checks:
      check === "missing"
        ? []
        : [{ name: "test", status: check === "failed" ? check : "passed", stale: check === "stale" }],
    review:
      review === "missing"
        ? null
        : { runtime: "other", verdict: review === "stale" ? "passed" : review, stale: review === "stale", findings },
  };
  const course = newCourse({ review: "other", deliver, rounds });
  return decide({ task, course, runs, checks: [{ name: "test" }], checksFinished: true, isWoken, fallback: null });
}

it("delivers only what has passed, keeps to its rounds, and repeats no prompt that may have arrived", () => {
  const seen = new Set();
  fc.assert(
    fc.property(facts, (given) => {
      const move = moveFor(given);
      const { purpose, error, promptSent, stopped, edited, check, concern, review, deliver, used, rounds } = given;
      seen.add(move.type);
      if (stopped) expect(move.type).toBe("halt");
      if (given.unreadable && !stopped && !error)
        expect(move).toMatchObject({
          problem: { code: "worktree-unreadable", message: expect.stringContaining("disk is full") },
        });
      // A delivery that is tried again passes the gate again.
      if (move.type === "deliver" && !(error && purpose === deliver))
        expect({ edited, check, concern, review, asked: deliver !== "none" }).toEqual({
          edited: false,
          check: "passed",
          concern: false,
          review: "passed",
          asked: true,
        });
      if (move.type === "send") expect([move.round, move.round <= rounds]).toEqual([used + 1, true]);
      if (move.type === "retry") expect(error === "usage-limit" || !promptSent).toBe(true);
    }),
    { seed: 19, numRuns: 5000 },
  );
  expect([...seen].sort()).toEqual(["check", "deliver", "halt", "rest", "retry", "review", "send", "update", "wait"]);
});
