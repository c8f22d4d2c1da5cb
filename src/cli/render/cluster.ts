import type { Cluster, Worker } from "../../model/cluster.ts";
import { formatDuration, safeLine } from "../../model/wording.ts";
import { shortName } from "../../runtimes/registry.ts";
import { clip, paint, titled, withHint } from "../text.ts";

const LISTED_RUNS = 20;
const STYLES = { online: "green", draining: "yellow", offline: "red", revoked: "dim" } as const;

export function renderCluster({ problem, workers, queue, tokens }: Cluster): string {
  const waiting = queue
    .slice(0, LISTED_RUNS)
    .map(({ taskId, title, waiting }) => [taskId, clip(safeLine(title), 40), safeLine(waiting)]);
  const unused = tokens.filter(({ id }) => !workers.some(({ tokenId }) => tokenId === id));
  return [
    problem && withHint(problem),
    workers.length > 0
      ? titled(["worker", "state", "runs", "runtimes", "sandbox", "token"], workers.map(rowOf))
      : "No worker has joined. `belay worker token` makes the token that `belay worker` needs.",
    queue.length > 0 && titled(["queued", "title", "why"], waiting),
    queue.length > LISTED_RUNS && `and ${queue.length - LISTED_RUNS} more`,
    unused.length > 0 && `Tokens that no worker has used: ${unused.map(({ id }) => id).join(", ")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function rowOf({ name, state, running, concurrency, runtimes, confines, tokenId, seenAt }: Worker): string[] {
  const since = state === "offline" ? `, seen ${formatDuration(Date.now() - Date.parse(seenAt))} ago` : "";
  const offered = safeLine(runtimes.map(shortName).join(", "));
  return [
    name,
    paint(STYLES[state], state + since),
    `${running.length} of ${concurrency}`,
    offered,
    confines ? "yes" : "no",
    tokenId,
  ];
}
