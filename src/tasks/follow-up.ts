import { requirePresent } from "../evidence/tree.ts";
import { BelayError } from "../model/error.ts";
import type { SessionOperation } from "../model/manifest.ts";
import type { FollowUpOptions, TurnOptions } from "../model/options.ts";
import type { Purpose } from "../model/task.ts";
import { dispatch } from "../runs/dispatch.ts";
import { claimNext } from "../runs/queue.ts";
import { continuationOf, requireParentUnchanged } from "../runs/session.ts";
import { eraseComments } from "../store/comments.ts";
import { eraseHeldInput, readHeldInput } from "../store/held.ts";
import {
  deleteRun,
  dropRun,
  findRun,
  isBusy,
  nextRun,
  type RunRecord,
  runsOf,
  turnOf,
  updateRun,
} from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { attachedTo, readAttachments } from "./attachments.ts";
import { describeComments, takeComments } from "./comments.ts";
import { withFeedback } from "./feedback.ts";
import { editingRuns, requireIdle, requireOpen } from "./history.ts";
import { findParentsWork } from "./parents.ts";
import { requireUsablePrompt } from "./prompt.ts";
import { type Performer, performerOf, requireSupport } from "./runtime-of.ts";
import { enqueueTurn, planTurn, type TurnRequest } from "./turns.ts";

const MAY_BE_FOLLOWED: Purpose[] = ["edit", "check", "review"];

/** Starts a turn in the task's session. During a run it waits behind that run, or is steered into it. */
export async function sendFollowUp(
  store: Store,
  task: TaskRecord,
  written: string,
  options: FollowUpOptions,
  fix = 0,
): Promise<void> {
  requireOpen(store, task.id);
  const { comments = [] } = options;
  const commented = describeComments(store, task.id, comments);
  const prompt = [await withFeedback(store, task, written, options), commented.text].filter(Boolean).join("\n\n");
  const held = options.unsent ? heldBack(store, task.id) : [];
  if (options.unsent && held.length === 0)
    throw new BelayError("nothing-to-retry", `Task ${task.id} has no unsent follow-up.`, "leave --unsent out.");
  if (prompt || held.length === 0) requireUsablePrompt(prompt);
  const attached = readAttachments(options.attachments);
  const nextSession = (): SessionOperation =>
    options.newSession ? "create" : sessionAfter(task, runsOf(store, task.id));
  const performer = await performerOf(store, task, nextSession(), options.signal);
  if (options.steer) requireSupport(store, task, performer, "steer");
  requireSupport(store, task, performer, nextSession());
  // Before any turn, a message in a new session takes the place of the first prompt.
  const first = editingRuns(runsOf(store, task.id)).latest ? [] : heldBack(store, task.id).slice(0, 1);
  await enqueue(store, task, performer, [...held, ...first], () => {
    const live = nextRun(runsOf(store, task.id));
    if (live && (live.stopRequested || !MAY_BE_FOLLOWED.includes(live.job.purpose))) requireIdle(store, task.id);
    const steer = options.steer && !options.newSession && live?.job.purpose === "edit";
    takeComments(store, task.id, comments);
    const { secrets } = commented;
    const own: TurnRequest = { prompt, secrets, attached, session: "resume", steer, job: { purpose: "edit", fix } };
    const all = [...held.map((run) => requestToResend(store, run)), ...(prompt ? [own] : [])];
    return all.map((request, at) => ({ ...request, session: at === 0 ? nextSession() : "resume" }));
  });
  eraseComments(store, task.id, comments);
}

/** Sends again what did not complete: the latest turn, then the follow-ups that were waiting behind it. */
export async function retryTask(store: Store, task: TaskRecord, options: TurnOptions): Promise<void> {
  requireIdle(store, task.id);
  await findParentsWork(store, task);
  const runs = runsOf(store, task.id);
  const { latest, unsent } = editingRuns(runs);
  const again = [...(latest && latest.outcome?.state !== "completed" && !latest.superseded ? [latest] : []), ...unsent];
  const [first, ...rest] = again.map((run) => requestToResend(store, run));
  if (!first) {
    const hint = `ask for more with \`belay send ${task.id} "…"\`, or rerun the checks with \`belay check ${task.id}\`.`;
    throw new BelayError("nothing-to-retry", `Task ${task.id} has no unfinished run.`, hint);
  }

  const continuation = continuationOf(task, runs);
  const wantedNew = options.newSession || (first.session === "create" && !again[0]?.promptSent);
  first.session = wantedNew ? "create" : (continuation?.operation ?? "create");
  const performer = await performerOf(store, task, first.session, options.signal);
  // A first turn carries the whole request, so an agent that cannot resume loses nothing by starting over.
  const standsAlone = continuation?.cutOff?.every(({ prompt }) => prompt === again[0]?.prompt);
  if (performer.runtime?.operations[first.session] === "unsupported" && standsAlone) first.session = "create";
  requireSupport(store, task, performer, first.session);
  await enqueue(store, task, performer, unsent, () => {
    // Two people who retry at once must not both send it.
    if (runsOf(store, task.id).at(-1)?.id === runs.at(-1)?.id) return [first, ...rest];
    throw new BelayError(
      "task-busy",
      `Task ${task.id} has just started another run.`,
      `see \`belay show ${task.id}\`.`,
    );
  });
}

/** Removes the follow-ups that were held back. A task's first prompt is none. */
export function dropUnsent(store: Store, { id }: TaskRecord): void {
  store.commit(() => {
    const hasBegun = editingRuns(runsOf(store, id)).latest !== undefined;
    for (const run of heldBack(store, id).slice(hasBegun ? 0 : 1)) dropRun(store, run);
  });
}

function heldBack(store: Store, taskId: string): RunRecord[] {
  return editingRuns(runsOf(store, taskId)).unsent.filter(({ endedAt }) => endedAt !== null);
}

function sessionAfter(task: TaskRecord, runs: RunRecord[]): SessionOperation {
  if (runs.some(({ job, endedAt }) => job.purpose === "edit" && endedAt === null)) return "resume";
  const continuation = continuationOf(task, runs);
  if (continuation && (continuation.operation === "resume" || !editingRuns(runs).latest)) return continuation.operation;
  if (!editingRuns(runs).latest) return "create";
  const hint = `\`belay retry ${task.id}\` sends it. To replace it with this message, pass --new-session.`;
  throw new BelayError(
    "nothing-to-follow",
    "The agent has not had the task's first prompt, so there is nothing to follow up.",
    hint,
  );
}

export function requestToResend(store: Store, run: RunRecord): TurnRequest {
  const { session = "create", resent = false } = turnOf(run) ?? {};
  if (run.promptSent && !run.promptIsExact) {
    const message = "The prompt held a secret, so Belay erased it once it was sent.";
    throw new BelayError(
      "prompt-erased",
      message,
      `write it again with \`belay send ${run.taskId} "…" --new-session\`.`,
    );
  }
  const { text, secrets } = run.promptSent ? { text: run.prompt ?? "", secrets: [] } : readHeldInput(store, run);
  return {
    prompt: text,
    secrets,
    attached: attachedTo(store, run),
    session,
    job: run.job,
    resent: resent || Boolean(run.promptSent),
  };
}

/** `replaced` are the unsent runs that go. `requests` is called inside the transaction, so what it reads of the task still holds when the runs are stored. */
async function enqueue(
  store: Store,
  task: TaskRecord,
  performer: Performer,
  replaced: RunRecord[],
  requests: () => TurnRequest[],
): Promise<void> {
  if (task.worktree) requirePresent(task.worktree, task.id);
  const { claim, superseded } = store.commit(() => {
    requireOpen(store, task.id);
    // A probe says nothing of a process that starts after other turns have run.
    const waits = isBusy(store, task.id);
    const asked = requests();
    const turns = asked.map((request, index) =>
      planTurn(
        store,
        getTask(store, task.id),
        waits || index > 0 ? { ...performer, freshProbe: false } : performer,
        request,
      ),
    );
    if (asked[0]?.session === "fork") requireParentUnchanged(store, task);
    if (replaced.some(({ id }) => !findRun(store, id)))
      throw new BelayError(
        "task-busy",
        "Those follow-ups have just been sent or removed.",
        `see \`belay show ${task.id}\`.`,
      );
    const superseded = runsOf(store, task.id).filter(
      ({ id, startedAt, endedAt, superseded }) =>
        endedAt !== null && !superseded && (startedAt !== null || replaced.some((run) => run.id === id)),
    );
    for (const { id, startedAt } of superseded) {
      if (startedAt === null) deleteRun(store, id);
      else updateRun(store, id, { superseded: 1 });
    }
    for (const turn of turns) enqueueTurn(store, turn);
    return { claim: claimNext(store, task.id), superseded };
  });
  for (const run of superseded) eraseHeldInput(store, run);
  await dispatch(store, claim);
}
