import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { standingOf } from "../model/evidence.ts";
import type { Task } from "../model/task.ts";
import { count, describeConfinement } from "../model/wording.ts";
import { card } from "./cards.ts";
import type { Wording } from "./context.ts";

/** What Belay verified. The title has the gist, for an editor that folds the rest away. */
export function reportOn(task: Task, wording: Wording): SessionUpdate {
  const { id, run, checks, concerns = [], review, delivery, failure, unsent } = task;
  const hasFailed = checks.some(({ status }) => status === "failed") || Boolean(failure ?? run?.error);
  const facts = [
    `task ${id}`,
    run && run.state !== "completed" && run.state,
    unsent.length > 0 && `${count(unsent.length, "prompt")} not sent`,
    describeChanges(task),
    describeChecks(task),
    concerns.length > 0 && count(concerns.length, "concern"),
    review && `review ${review.stale ? "stale" : standingOf(review)}`,
    failure && `${failure.purpose} failed`,
    delivery && !delivery.stale && delivery.state,
    // A worker says how a remote run is confined, and a sandbox that failed ran nothing.
    run && run.error?.code !== "sandbox-failed" && (run.host || !task.remote) && describeConfinement(run),
  ];
  return card(facts.filter(Boolean).join(" · "), wording.summary(task), { status: hasFailed ? "failed" : "completed" });
}

function describeChanges({ tree, changes, lines }: Task): string {
  if (tree === null) return "";
  return changes.length === 0 ? "no changes" : `${count(changes.length, "file")} +${lines.added} −${lines.removed}`;
}

function describeChecks({ checks }: Task): string {
  if (checks.length === 0) return "no checks ran";
  if (checks.some(({ stale }) => stale)) return "checks stale";
  const failed = checks.filter(({ status }) => status === "failed").length;
  if (failed > 0) return `${count(failed, "check")} failed`;
  return checks.every(({ status }) => status === "passed") ? `${count(checks.length, "check")} passed` : "checking";
}
