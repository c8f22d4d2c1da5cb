import type { PullRequest } from "./pull-request.ts";

export const SEVERITIES = ["blocker", "major", "minor", "nit"] as const;

export interface CommandResult {
  /** Null when a signal ended the command. */
  exitCode: number | null;
  /** Why it failed, or null if it passed. */
  failure: string | null;
  durationMs: number;
  /** It did not run again, because nothing that it depends on had changed. */
  reused?: boolean;
}

export interface Observed {
  /** The worker that observed it. Left out for the machine that holds the store. */
  host?: string;
}

export interface CheckResult extends Observed {
  name: string;
  status: "running" | "passed" | "failed";
  /** It fails without the task's changes too. */
  failedOnBase?: boolean;
  tree: string;
}

export interface Finding {
  severity: (typeof SEVERITIES)[number];
  title: string;
  explanation: string;
  path?: string;
  line?: number;
  /** Why a person has set it aside. */
  dismissed?: string;
}

export interface Review extends Observed {
  /** `inconclusive` is a reply that could not be used, and `failed` a turn that did not complete. */
  verdict: "passed" | "needs-changes" | "inconclusive" | "failed";
  summary: string;
  findings: Finding[];
  runtime: string;
  tree: string;
}

/** Whether the change's tests fail without the rest of it. */
export interface Proof {
  status: "proven" | "unproven" | "inconclusive";
  reason: string;
  tree: string;
}

export interface Acceptance {
  /** What stood against it, and was overridden with force. */
  forced: string[];
  /** False if a delivery gave it in passing. */
  explicit: boolean;
  tree: string;
}

export interface Delivery {
  /** `merging` and `pushing` are intents: after an interruption, the step may or may not have happened. */
  state: "merging" | "pushing" | "pushed" | "merged";
  /** Null for a merge on this machine. */
  remote: string | null;
  branch: string;
  /** Belay's commit, or for a merged pull request the one that the forge made. */
  commit: string;
  pullRequest: PullRequest | null;
  /** What is left for the person to do, where no pull request could be opened. */
  advice: string | null;
  /** The task's own, at the time. */
  baseCommit: string;
  /** Its last commit, at the time. */
  head?: string | undefined;
  /** For a merged pull request, where the remote's branch stood when Belay learned of that. */
  tip?: string | undefined;
  /** For a merge onto a target that had moved: the tree that landed, the checks that passed on it, and all tasks in it. */
  landing?: { tree: string; checks: string[]; tasks: string[] };
  tree: string;
}

/** All that Belay holds for and against a task. Each part names the tree that it speaks for. */
export interface Evidence {
  checks: CheckResult[];
  review: Review | null;
  proof: Proof | null;
  acceptance: Acceptance | null;
  delivery: Delivery | null;
}

/** A part of the evidence, and whether the worktree's tree is now another than the one it names. */
export type Dated<Part> = Part & { stale: boolean };

/** A reason to doubt that passing checks mean what they seem to. */
export interface Concern {
  kind:
    | "tests-deleted"
    | "tests-skipped"
    | "checks-edited"
    | "acts-by-itself"
    | "credential"
    | "conflict-markers"
    | "conflict";
  path: string;
  message: string;
  /** Set if only this commit has it, and the files no longer do. */
  commit?: string;
}

export function describeConcern({ path, message }: Concern): string {
  return `${path} ${message}`;
}

/** A task's files, with all that is needed to read them as its work. */
export interface Checkpoint {
  tree: string;
  baseCommit: string;
  /** Names its commits, branches and index. The first release kept none. */
  state?: string;
  /** The tree with the ignored files that were in the way of a rewind or an update. */
  files?: string;
}

export interface WorkflowPayloads {
  /** Ends a read-only turn. It names what differs from before the turn, at most 50 of them. */
  "repository.compared": { changed: string[] };
  "review.started": Pick<Review, "runtime" | "tree"> & Observed;
  "review.finished": Review;
  /** A person stopped the review, so the `earlier` one stands again. */
  "review.stopped": { earlier: Review | null };
  /** `number` counts the review's findings from 1. */
  "finding.dismissed": { number: number; title: string; reason: string };
  /** Setup and checks are about to run in a disposable checkout of another tree. */
  "trial.started": { subject: string; tree: string };
  /** The first release recorded no `name`. */
  "trial.output": { name?: string; text: string };
  "trial.step": CommandResult & { name: string };
  "proof.finished": Proof;
  "task.accepted": Acceptance;
  "hooks.started": Record<string, never>;
  "hooks.output": { text: string };
  "hooks.finished": CommandResult;
  "hooks.changed-tree": { tree: string };
  "delivery.updated": Delivery;
  /** Stored before the first file is touched. */
  "tree.saved": Checkpoint;
  /** `conflicts` are the files that an update could not merge, and `note` is what the agent will be told. */
  "tree.restored": Checkpoint & {
    conflicts: string[];
    note: string;
    needsSetup: boolean;
    /** The one file that was taken back, if that is all. */
    reverted?: string | undefined;
  };
  /** A check that failed has been run on the task's base. `output` is the start and the end of what it wrote there. */
  "base.checked": { name: string; failed: boolean; output: string };
}

/** Such a finding stands in the way of a pass. */
export function isGrave({ severity }: Pick<Finding, "severity">): boolean {
  return severity === "blocker" || severity === "major";
}

/** Whether the review passed, or a person has dismissed all that kept it from passing. */
export function isCleared({ verdict, findings }: Review): boolean {
  if (verdict !== "needs-changes" || findings.length === 0) return verdict === "passed";
  return (findings.some(isGrave) ? findings.filter(isGrave) : findings).every(({ dismissed }) => dismissed);
}

/** What a review comes to, once a person's dismissals are counted. */
export function standingOf(review: Review): Review["verdict"] | "findings dismissed" {
  return review.verdict !== "passed" && isCleared(review) ? "findings dismissed" : review.verdict;
}

/** Whether its pull request cannot be merged until someone acts. */
export function needsPerson({ pullRequest }: Delivery): boolean {
  const { state, review, checks = [] } = pullRequest ?? {};
  if (state === "merged") return false;
  return state === "closed" || review === "changes-requested" || checks.some(({ status }) => status === "failed");
}
