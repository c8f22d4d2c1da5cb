import { observeTree } from "../../evidence/tree.ts";
import { BelayError } from "../../model/error.ts";
import type { Outcome } from "../../model/task.ts";
import { isStopped } from "../../runs/outcome.ts";
import { readOnlyTurn } from "../../runs/read-only.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { readVerdict, type Verdict } from "./verdict.ts";

/** `tree` is the one whose diff the reviewer was given. */
export async function reviewTurn(run: Supervised, tree: string): Promise<Outcome> {
  const { journal, assignment } = run;
  if ((await observeTree(run)) !== tree)
    throw new BelayError("stale-evidence", "The files changed before the review could start.", "ask for it again.");
  const subject = { runtime: assignment.turn?.manifest.launcher.runtime ?? "", tree };
  journal.add({ kind: "review.started", payload: subject });
  const finish = (verdict: Verdict): void =>
    journal.add({ kind: "review.finished", payload: { ...verdict, ...subject } });
  const outcome = await readOnlyTurn(run, {
    // Before the turn's end is stored, or a crash could leave a completed review with no verdict, to be asked for again.
    async judge(ended) {
      if (ended.state !== "completed" || isStopped(ended)) return ended;
      await journal.flush();
      finish(readVerdict(await run.port.reply()));
      return ended;
    },
  });
  if (outcome.state !== "completed" && !isStopped(outcome))
    finish({ verdict: "failed", summary: outcome.error?.message ?? "", findings: [] });
  return outcome;
}
