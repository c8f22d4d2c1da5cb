import { CircleStop, GitMerge, GitPullRequest } from "lucide-react";
import type { ReactNode } from "react";
import type { Batch, BatchTask } from "../../src/model/batch.ts";
import { Status, type Tone } from "../ui/status.tsx";

const BATCH_STATES: Record<Batch["state"], [Tone, string]> = {
  running: ["busy", "Running"],
  done: ["good", "Done"],
  "needs-you": ["asks", "Needs you"],
  stopped: ["plain", "Stopped"],
};

const TASK_STATES: Record<BatchTask["state"], [Tone, string]> = {
  waiting: ["waiting", "Waiting"],
  working: ["busy", "Working"],
  ready: ["good", "Ready"],
  delivered: ["good", "Merged"],
  "needs-you": ["asks", "Needs you"],
};

export function BatchStatus({ state }: Pick<Batch, "state">): ReactNode {
  const [tone, words] = BATCH_STATES[state];
  return (
    <Status tone={tone} icon={state === "stopped" ? CircleStop : undefined}>
      {words}
    </Status>
  );
}

export function MemberStatus({ task: { state, commit, checks } }: { task: BatchTask }): ReactNode {
  if (state === "delivered" && !commit)
    return (
      <Status tone="plain" icon={GitPullRequest}>
        Pull request
      </Status>
    );
  const [tone, words] = TASK_STATES[state];
  // With no checks, Belay has verified nothing.
  return (
    <Status tone={state === "ready" && checks.length === 0 ? "plain" : tone} icon={commit ? GitMerge : undefined}>
      {words}
    </Status>
  );
}
