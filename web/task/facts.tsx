// What the board, the inbox and the task's page all say about a task.

import { Archive, CircleStop, GitMerge, GitMergeConflict, GitPullRequest } from "lucide-react";
import type { ReactNode } from "react";
import type { Card } from "../../src/model/board.ts";
import type { Review } from "../../src/model/evidence.ts";
import { standingOf } from "../../src/model/evidence.ts";
import type { Check, Conflict, Purpose, RunState, Task } from "../../src/model/task.ts";
import { count, safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { Status, type Tone } from "../ui/status.tsx";
import { SilentStatus } from "./silence.tsx";
import { WaitingStatus } from "./waiting.tsx";

const SETUP_MS = 10_000;
const CONFLICTS_MS = 60_000;

export const PURPOSES: Record<Purpose, string> = {
  edit: "Turn",
  check: "Checks",
  review: "Review",
  refine: "Refinement",
  discuss: "Answer",
  preview: "Preview",
  recipe: "Draft",
  canvas: "Canvas",
  merge: "Merge",
  pr: "Pull request",
  accept: "Acceptance",
  save: "Snapshot of your edits",
  rewind: "Rewind",
  update: "Update",
  follow: "Delivery",
  change: "Change",
  shell: "Shell",
};

export const STATES: Record<RunState, string> = {
  queued: "is queued",
  starting: "is starting",
  running: "is running",
  "awaiting-input": "waits for you",
  stopping: "is stopping",
  completed: "completed",
  failed: "failed",
  interrupted: "stopped",
  "recovery-required": "needs recovery",
};

export const TROUBLES: Record<NonNullable<Card["trouble"]>["kind"], string> = {
  failed: "Failed",
  "recovery-required": "Needs recovery",
  "checks-failed": "Checks failed",
  halted: "Needs you",
};

const VERDICTS: Record<Review["verdict"], [Tone, string]> = {
  passed: ["good", "Review passed"],
  "needs-changes": ["bad", "Changes requested"],
  inconclusive: ["warn", "Review inconclusive"],
  failed: ["bad", "Review failed"],
};

export function useRuntimeName(): (id: string) => string {
  const runtimes = useGet("GET /setup", {}, { staleTime: SETUP_MS }).data?.runtimes;
  return (id) => runtimes?.find((runtime) => runtime.id === id)?.name ?? id;
}

export function useConflicts(): Conflict[] {
  return useGet("GET /conflicts", {}, { staleTime: CONFLICTS_MS, refetchInterval: CONFLICTS_MS }).data ?? [];
}

/** What the task is doing, or why it is not. Nothing, if its phase and its evidence say it all. */
export function CardState({
  card,
  waiting = card.waiting,
}: {
  card: Card;
  waiting?: string | null | undefined;
}): ReactNode {
  const { run, busy, activity, requests, trouble, phase, silence } = card;
  if (requests.length > 0) return <Status tone="asks">Needs your decision</Status>;
  if (trouble?.kind === "halted") return <Status tone="asks">{TROUBLES.halted}</Status>;
  if (card.isPaused) return <WaitingStatus reason="Its batch is stopped." />;
  if (waiting) return <WaitingStatus reason={waiting} />;
  if (activity && silence) return <SilentStatus {...{ silence, activity }} />;
  if (activity) return <Status tone="busy">{busy === "review" ? "In review" : safeLine(activity)}</Status>;
  if (busy) return <Status tone="waiting">Queued</Status>;
  if (trouble && trouble.kind !== "checks-failed") return <Status tone="bad">{TROUBLES[trouble.kind]}</Status>;
  if (phase !== "in-progress") return null;
  if (run?.state === "failed" || run?.state === "recovery-required")
    return <Status tone="bad">{TROUBLES[run.state]}</Status>;
  return run?.state === "interrupted" ? (
    <Status tone="plain" icon={CircleStop}>
      Stopped
    </Status>
  ) : null;
}

export function toneOfCheck({ status, stale }: Check): Tone {
  return status === "running" ? "busy" : stale ? "stale" : status === "passed" ? "good" : "bad";
}

export function ChecksStatus({ task: { checks, run, changes } }: { task: Task }): ReactNode {
  const having = (tone: Tone): number => checks.filter((check) => toneOfCheck(check) === tone).length;
  if (having("busy") > 0) return <Status tone="waiting">Checking</Status>;
  if (having("stale") > 0) return <Status tone="stale">Checks stale</Status>;
  if (having("bad") > 0) return <Status tone="bad">{count(having("bad"), "check")} failed</Status>;
  if (checks.length > 0) return <Status tone="good">Checks passed</Status>;
  return run?.state === "completed" && changes.length > 0 ? <Status tone="waiting">Not checked</Status> : null;
}

/** Of an update that is not resolved, or with the task's target as that is now. */
export function ConflictStatus({ task: { id, concerns = [], busy, target } }: { task: Task }): ReactNode {
  const unresolved = concerns.filter(({ kind }) => kind === "conflict").length;
  const ahead = useConflicts().some((conflict) => conflict.taskId === id && conflict.with === null);
  if (unresolved === 0 && !ahead) return null;
  return (
    <Status tone="warn" icon={GitMergeConflict}>
      {unresolved === 0
        ? `Conflicts with ${target}`
        : `${count(unresolved, "conflict")} ${busy ? "being resolved" : "unresolved"}`}
    </Status>
  );
}

export function ReviewStatus({ task: { review } }: { task: Task }): ReactNode {
  if (!review) return null;
  const [tone, words] = review.stale
    ? (["stale", "Review stale"] as const)
    : standingOf(review) === "findings dismissed"
      ? (["plain", "Findings dismissed"] as const)
      : VERDICTS[review.verdict];
  return <Status tone={tone}>{words}</Status>;
}

export function DeliveryStatus({ task: { delivery, acceptance, phase, busy } }: { task: Task }): ReactNode {
  if (phase === "archived")
    return (
      <Status tone="plain" icon={Archive}>
        Merged and archived
      </Status>
    );
  if (!delivery) return acceptance?.explicit && !acceptance.stale ? <Status tone="plain">Accepted</Status> : null;
  const { state, stale, remote, branch, pullRequest } = delivery;
  const place = safeLine(remote && state !== "merged" ? `${remote}/${branch}` : branch);
  if (state === "merging" || state === "pushing")
    return busy ? null : <Status tone="warn">The {state === "merging" ? "merge" : "push"} did not finish</Status>;
  if (stale) return <Status tone="stale">Changed since it was {state}</Status>;
  if (state === "merged")
    return (
      <Status tone="good" icon={GitMerge}>
        Merged into {place}
      </Status>
    );
  return (
    <Status tone="plain" icon={GitPullRequest}>
      {pullRequest ? `Pull request ${pullRequest.state}` : `Pushed to ${place}`}
    </Status>
  );
}
