import type { Entry } from "../model/event.ts";
import type { CheckResult, Evidence } from "../model/evidence.ts";

export const NO_EVIDENCE: Evidence = { checks: [], review: null, proof: null, acceptance: null, delivery: null };

/** A task's evidence is its journal, folded by this. It returns the same object for an entry that changes nothing. */
export function withEntry(evidence: Evidence, { kind, payload }: Entry): Evidence {
  const eachCheck = (change: (check: CheckResult) => Partial<CheckResult> | false): Evidence => ({
    ...evidence,
    checks: evidence.checks.map((check) => ({ ...check, ...change(check) })),
  });
  switch (kind) {
    case "checks.started": {
      const { names, ...observed } = payload;
      return { ...evidence, checks: names.map((name) => ({ name, status: "running", ...observed })) };
    }
    case "check.finished": {
      // One that changed the tree has yet to pass on what it left.
      const status = payload.failure ? "failed" : payload.changedTree ? "running" : "passed";
      return eachCheck(({ name }) => name === payload.name && { status, tree: payload.tree });
    }
    case "base.checked":
      return eachCheck(({ name }) => name === payload.name && payload.failed && { failedOnBase: true });
    case "checks.changed-tree":
      return eachCheck(() => ({ status: payload.rerun ? "running" : "failed", tree: payload.tree }));
    case "run.ended":
      return eachCheck(({ status }) => status === "running" && { status: "failed" });
    // Until it finishes it counts as failed, so that no crash can leave an earlier pass standing.
    case "review.started":
      return { ...evidence, review: { ...payload, verdict: "failed", summary: "", findings: [] } };
    case "review.finished":
      return { ...evidence, review: payload };
    case "review.stopped":
      return { ...evidence, review: payload.earlier };
    case "finding.dismissed": {
      const { review } = evidence;
      const findings = review?.findings.map((finding, at) =>
        at + 1 === payload.number ? { ...finding, dismissed: payload.reason } : finding,
      );
      return review && findings ? { ...evidence, review: { ...review, findings } } : evidence;
    }
    case "proof.finished":
      return { ...evidence, proof: payload };
    case "task.accepted":
      return { ...evidence, acceptance: payload };
    case "delivery.updated":
      return { ...evidence, delivery: payload };
    default:
      return evidence;
  }
}
