import { isDeepStrictEqual } from "node:util";
import { fetchBranch } from "../../git/remote.ts";
import { findCommit } from "../../git/repository.ts";
import type { Actor } from "../../model/actor.ts";
import { BelayError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import { step } from "../../model/step.ts";
import { isBusy } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask, type TaskRecord } from "../../store/tasks.ts";
import { recordAsRun } from "../../tasks/enqueue.ts";
import { viewPullRequest } from "./github.ts";

/** Reads the pull request's checks, reviews and state. Only news is journaled. */
export async function followPullRequest(
  store: Store,
  { id, repository, settings, evidence }: TaskRecord,
  actor: Actor,
): Promise<void> {
  const { delivery } = evidence;
  if (!delivery?.pullRequest || !delivery.remote)
    throw new BelayError("no-pull-request", `Task ${id} has no pull request.`, "open one.", { next: step("pr", id) });
  if (delivery.state === "merged") return;
  const signal = AbortSignal.timeout(settings.timeouts.delivery);
  const { pullRequest, base, commits, mergeCommit } = await viewPullRequest(delivery.pullRequest.url, signal);
  let news: Delivery = { ...delivery, pullRequest };
  // One that was merged before the last push has left that work undelivered.
  if (pullRequest.state === "merged" && mergeCommit && commits.includes(delivery.commit)) {
    // The tasks that wait for this one start from that commit.
    await fetchBranch({ ...repository, signal }, delivery.remote, base);
    const tip = await findCommit(repository, `refs/remotes/${delivery.remote}/${base}`);
    news = { ...news, state: "merged", branch: base, commit: mergeCommit, tip };
  }
  const overtaken = isBusy(store, id) || !isDeepStrictEqual(getTask(store, id).evidence.delivery, delivery);
  if (overtaken || isDeepStrictEqual(news, delivery)) return;
  await recordAsRun(store, id, { purpose: "follow", entry: { kind: "delivery.updated", payload: news }, actor });
}
