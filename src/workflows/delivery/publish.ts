import { findInContents } from "../../evidence/contents.ts";
import type { Lookup } from "../../forges/locate.ts";
import { locateLink } from "../../forges/locate.ts";
import type { Route } from "../../forges/route.ts";
import { sourceOf } from "../../forges/route.ts";
import { listCommits } from "../../git/commits.ts";
import { composePush } from "../../git/compose.ts";
import type { History } from "../../git/history.ts";
import { historyOf } from "../../git/history.ts";
import { moveBranch } from "../../git/holds.ts";
import { noteLandmarks } from "../../git/landmarks.ts";
import { inStore } from "../../git/objects.ts";
import { push, remoteTip } from "../../git/remote.ts";
import { isAncestor } from "../../git/repository.ts";
import { movedTo, readState, writeState } from "../../git/state.ts";
import { headOf } from "../../git/worktree.ts";
import { BelayError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import type { DeliveryJob } from "../../model/job.ts";
import type { PullRequest } from "../../model/pull-request.ts";
import { isOpen } from "../../model/pull-request.ts";
import { step } from "../../model/step.ts";
import { homeOf } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { lookupFor } from "../../tasks/forge.ts";
import { graveConcerns } from "./gate.ts";
import { runPushHook } from "./hooks.ts";
import { handOverDelivery, inTime, prepareCommit } from "./prepare.ts";
import { requireNoDropped } from "./purged.ts";
import { offer, routeOf } from "./request.ts";

/** Pushes the task's branch, then opens or reuses its pull request. With no forge at hand, it says what is left to do. */
export async function publish(run: Supervised, job: DeliveryJob): Promise<undefined> {
  const { journal, signal, assignment, worktree } = run;
  // Each step has its own time, since the hooks between them may take long.
  const lookup = (): Lookup => lookupFor(assignment.home, signal);
  const { delivery: last } = homeOf(run).evidence();
  if (last?.pullRequest && isOpen(last.pullRequest) && homeOf(run).isFollowing())
    await requireStillOpen(last.pullRequest.url, lookup());
  const route = await routeOf(worktree.repository, job, last, lookup()).catch(ifUnavailable);
  const delivery = await pushOnce(
    run,
    job,
    route instanceof BelayError ? { remote: last?.remote ?? job.remote ?? "" } : route,
  );
  journal.add({ kind: "delivery.updated", payload: delivery });
  await journal.flush();

  const offerAt = async (at: Route): Promise<PullRequest> =>
    offer({ ...at, forge: at.vendor.connect(at.host, lookup().signal) }, await homeOf(run).view(), {
      job,
      delivery,
      place: worktree,
    });
  const result = route instanceof BelayError ? route : await offerAt(route).catch(ifUnavailable);
  const byHand = `Or open a request to merge ${delivery.branch} into ${job.into} yourself.`;
  const news =
    result instanceof BelayError
      ? { advice: `${result.message} To open the pull request, ${result.hint} Then ask for it again. ${byHand}` }
      : { pullRequest: result };
  journal.add({ kind: "delivery.updated", payload: { ...delivery, ...news } });
}

function ifUnavailable(error: unknown): BelayError {
  if (error instanceof BelayError && error.code === "forge-unavailable") return error;
  throw error;
}

/** Nobody wants a second pull request for a fix that came too late. */
async function requireStillOpen(url: string, lookup: Lookup): Promise<void> {
  const { forge, project, number } = await locateLink(url, lookup);
  if (isOpen(await forge.request({ project, number }))) return;
  throw new BelayError("no-pull-request", "The pull request has ended, so nothing was pushed.", "open another.");
}

/** The remote is asked first, so a push that was cut off is found there or made good, and never made twice. */
async function pushOnce(run: Supervised, job: DeliveryJob, route: Route | Pick<Route, "remote">): Promise<Delivery> {
  const { journal, taskId, worktree } = run;
  const { remote } = route;
  const branch = run.assignment.branch ?? `belay/${taskId}`;
  const earlier = homeOf(run)
    .deliveries()
    .filter((each) => each.remote === remote);
  const tip = await inTime(run, "Asking the remote", (place) => remoteTip(inStore(place), remote, branch));
  const there = earlier.findLast(({ commit }) => commit === tip);
  // A person may have pushed from the worktree.
  if (tip && !there && !(await isAncestor(worktree, tip, headOf(worktree)))) {
    const message = `${branch} on ${remote} has a commit that the task lacks, so nothing was pushed over it.`;
    throw new BelayError("remote-diverged", message, "take it in.", { next: step("update", taskId, { pull: true }) });
  }
  if (tip) noteLandmarks(worktree, { pushed: [tip] });
  const history = await historyOf(worktree);
  // A fork's own copy of the target may be far behind.
  const upstream =
    "forge" in route ? await sourceOf(worktree.repository, route, remote, lookupFor(run.assignment.home)) : remote;
  const below = await inTime(run, "Asking the remote", (place) =>
    requireNoDropped(place, {
      id: taskId,
      remote: upstream,
      branch: worktree.target ?? job.into,
      history,
      pushedBase: there?.baseCommit,
    }),
  );
  if (there && !(await isAncestor(worktree, there.baseCommit, history.base))) {
    const message = `${branch} on ${remote} has a newer base than the task, so a push would undo other people's work.`;
    throw new BelayError("remote-diverged", message, "update the task first.", { next: step("update", taskId) });
  }
  const pushed = {
    state: "pushed",
    remote,
    branch,
    pullRequest: earlier.at(-1)?.pullRequest ?? null,
    advice: null,
    baseCommit: history.base,
  } as const;
  if (there?.tree === job.tree && there.baseCommit === history.base) {
    if (there.head === headOf(worktree)) await followPush(run, there.commit, history);
    return { ...there, ...pushed };
  }
  const prepared = await prepareCommit(run, job);
  const { tree } = prepared;
  for (const fact of graveConcerns(await findInContents(worktree, { baseCommit: tree, tree }, below, run.redactor)))
    prepared.object(fact, `that commit is on your ${job.into} and not on ${remote}. Take it out there, or force it.`, {
      option: "force",
    });
  const commit = await inTime(run, "Committing", (place) => composePush({ ...prepared, worktree: place }, tip));
  if (job.verify && commit !== tip) await runPushHook(run, { remote, branch, commit, base: history.base, tree, tip });
  await handOverDelivery(run.assignment, prepared, commit);
  const delivery = { ...pushed, commit, tree, head: prepared.history.heads[0] };
  journal.add({ kind: "delivery.updated", payload: { ...delivery, state: "pushing" } });
  await journal.flush();
  await inTime(run, "Pushing", ({ repository, signal }) => push({ ...repository, signal }, remote, commit, branch));
  await followPush(run, commit, prepared.history);
  return delivery;
}

/** The task goes on from what was pushed, in its worktree and in the user's repository. */
async function followPush(
  { worktree, assignment: { branch } }: Supervised,
  commit: string,
  history: History,
): Promise<void> {
  const delivered = (await listCommits(worktree, [commit], history.roots)).map((id) => [id, history.base]);
  noteLandmarks(worktree, { pushed: [commit], delivered: Object.fromEntries(delivered) });
  if (branch) await moveBranch(worktree.repository, branch, commit);
  const state = await readState(worktree);
  // The checkpoint before this run has the commits as they were, unless a person has added one since.
  if (state.commit === history.heads[0]) await writeState(worktree, movedTo(state, commit));
}
