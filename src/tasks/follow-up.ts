import { requirePresent } from "../evidence/tree.ts";
import { type Actor, type Caller, requireRight } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import type { Carried } from "../model/job.ts";
import { isPlan } from "../model/job.ts";
import type { SessionOperation } from "../model/manifest.ts";
import type { FollowUpOptions, TurnOptions } from "../model/options.ts";
import { step } from "../model/step.ts";
import type { Purpose } from "../model/task.ts";
import { continuationOf, reachedAgent, requireParentUnchanged } from "../runs/session.ts";
import { eraseHeldInput, readHeldInput } from "../store/held.ts";
import { deleteRun, findRun, isBusy, nextRun, type RunRecord, runsOf, turnOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { requirePlanApproved } from "./agent-limits.ts";
import { attachedTo, readAttachments } from "./attachments.ts";
import { describeComments, takeComments } from "./comments.ts";
import type { RunPlan } from "./enqueue.ts";
import { withFeedback } from "./feedback.ts";
import { editingRuns, requireIdle, requireOpen } from "./history.ts";
import { findParentsWork } from "./parents.ts";
import { requireUsablePrompt } from "./prompt.ts";
import { type ChosenRuntime, requireSupport, runtimeFor } from "./runtime-of.ts";
import { planTurn, type TurnRequest } from "./turns.ts";
import { heldBack } from "./unsent.ts";

const MAY_BE_FOLLOWED: Purpose[] = ["edit", "check", "review"];

type TurnContent = Omit<TurnRequest, "actor">;

/** A turn in the task's session. During a run it waits behind that run, or is steered into it. */
export async function planFollowUp(
  store: Store,
  task: TaskRecord,
  written: string,
  options: FollowUpOptions & Caller & { carries?: Carried },
  fix = 0,
): Promise<RunPlan> {
  requireOpen(store, task.id);
  const { comments = [] } = options;
  const commented = describeComments(store, task.id, comments);
  const prompt = [await withFeedback(store, task, written, options), commented.text].filter(Boolean).join("\n\n");
  const held = options.unsent ? heldBack(store, task.id) : [];
  if (options.unsent && held.length === 0)
    throw new BelayError("nothing-to-retry", `Task ${task.id} has no unsent follow-up.`, "send only the new message.");
  if (prompt || held.length === 0) requireUsablePrompt(prompt);
  const attached = readAttachments(options.attachments);
  const nextSession = (): SessionOperation =>
    options.newSession ? "create" : sessionAfter(task, runsOf(store, task.id));
  const chosen = await runtimeFor(store, task, nextSession(), options.signal);
  if (options.steer) requireSupport(store, task, chosen, "steer");
  requireSupport(store, task, chosen, nextSession());
  if (options.plan && options.steer)
    throw new BelayError("usage", "A plan needs a turn of its own.", "do not steer it in.", { option: "steer" });
  const plans = options.plan || held.some(({ job }) => isPlan(job));
  const planner = plans ? await runtimeFor(store, task, nextSession(), options.signal, { readOnly: true }) : undefined;
  const first = options.unsent ? [] : replacedFirstPrompt(store, task, options);
  return planTurns(store, task, { chosen, planner, replaced: [...held, ...first], actor: options.actor }, () => {
    const live = nextRun(runsOf(store, task.id));
    if (live && (live.stopRequested || !MAY_BE_FOLLOWED.includes(live.job.purpose))) requireIdle(store, task.id);
    const steer = options.steer && !options.newSession && live?.job.purpose === "edit";
    takeComments(store, task.id, comments);
    const { secrets } = commented;
    const own: TurnContent = {
      prompt,
      secrets,
      attached,
      session: "resume",
      steer,
      job: {
        purpose: "edit",
        fix,
        plan: options.plan || undefined,
        composed: fix > 0 || (!written && !commented.text) || undefined,
        carries: options.carries,
      },
    };
    const all = [...held.map((run) => requestToResend(store, run)), ...(prompt ? [own] : [])];
    return all.map((request, at) => ({ ...request, session: at === 0 ? nextSession() : "resume" }));
  });
}

/** Sends again what did not complete: the latest turn, then the follow-ups that were waiting behind it. */
export async function planRetry(store: Store, task: TaskRecord, options: TurnOptions & Caller): Promise<RunPlan> {
  requireIdle(store, task.id);
  await findParentsWork(store, task);
  const runs = runsOf(store, task.id);
  const { latest, unsent } = editingRuns(runs);
  const again = [...(latest && latest.outcome?.state !== "completed" && !latest.superseded ? [latest] : []), ...unsent];
  const [first, ...rest] = again.map((run) => requestToResend(store, run));
  if (!first) {
    const hint = "run the checks again, or ask for more.";
    throw new BelayError("nothing-to-retry", `Task ${task.id} has no unfinished run.`, hint, {
      next: step("send", task.id),
    });
  }

  const continuation = continuationOf(task, runs);
  const wantedNew = options.newSession || (first.session === "create" && !again[0]?.promptSent);
  first.session = wantedNew ? "create" : (continuation?.operation ?? "create");
  const chosen = await runtimeFor(store, task, first.session, options.signal);
  // A first turn carries the whole request, so an agent that cannot resume loses nothing by starting over.
  const standsAlone = continuation?.cutOff?.every(({ prompt }) => prompt === again[0]?.prompt);
  if (chosen.runtime?.operations[first.session] === "unsupported" && standsAlone) first.session = "create";
  requireSupport(store, task, chosen, first.session);
  const plans = again.some(({ job }) => isPlan(job));
  const planner = plans ? await runtimeFor(store, task, first.session, options.signal, { readOnly: true }) : undefined;
  return planTurns(store, task, { chosen, planner, replaced: unsent, actor: options.actor }, () => {
    // Two people who retry at once must not both send it.
    if (runsOf(store, task.id).at(-1)?.id === runs.at(-1)?.id) return [first, ...rest];
    throw new BelayError("task-busy", `Task ${task.id} has just started another run.`, "look at the task.", {
      next: step("show", task.id),
    });
  });
}

/** While the agent has had nothing, a message in a new session takes the place of the first prompt. */
function replacedFirstPrompt(store: Store, task: TaskRecord, options: FollowUpOptions & Caller): RunRecord[] {
  const edits = runsOf(store, task.id).filter(({ job }) => job.purpose === "edit");
  const first = edits.find(({ superseded }) => !superseded);
  if (!first || edits.some((run) => reachedAgent(run) || run.endedAt === null)) return [];
  if (first.startedAt === null && !options.newSession) throw nothingToFollow(task);
  if (options.newSession && first.job.actor?.kind !== options.actor.kind)
    requireRight(options.actor, "annotate", "newSession");
  return first.startedAt === null ? [first] : [];
}

function sessionAfter(task: TaskRecord, runs: RunRecord[]): SessionOperation {
  if (runs.some(({ job, endedAt }) => job.purpose === "edit" && endedAt === null)) return "resume";
  const continuation = continuationOf(task, runs);
  if (continuation && (continuation.operation === "resume" || !editingRuns(runs).latest)) return continuation.operation;
  if (!editingRuns(runs).latest) return "create";
  throw nothingToFollow(task);
}

function nothingToFollow({ id }: TaskRecord): BelayError {
  return new BelayError(
    "nothing-to-follow",
    "The agent has not had the task's first prompt, so there is nothing to follow up.",
    "retry to send it, or replace it with this message in a new session.",
    { option: "newSession", next: step("retry", id) },
  );
}

function requestToResend(store: Store, run: RunRecord): TurnContent {
  const { session = "create", resent = false } = turnOf(run) ?? {};
  if (run.promptSent && !run.promptIsExact) {
    const message = "The prompt held a secret, so Belay erased it once it was sent.";
    throw new BelayError("prompt-erased", message, "write it again.", {
      next: step("send", run.taskId, { newSession: true }),
    });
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

interface Turns {
  chosen: ChosenRuntime;
  /** The same runtime, read-only, if any of the turns is a plan. */
  planner: ChosenRuntime | undefined;
  /** The unsent runs that go. */
  replaced: RunRecord[];
  actor: Actor;
}

/** `requests` is called inside the transaction. */
function planTurns(
  store: Store,
  task: TaskRecord,
  { chosen, planner = chosen, replaced, actor }: Turns,
  requests: () => TurnContent[],
): RunPlan {
  if (task.worktree) requirePresent(task.worktree, task.id);
  return () => {
    requireOpen(store, task.id);
    // A probe says nothing of a process that starts after other turns have run.
    const waits = isBusy(store, task.id);
    const asked = requests();
    if (asked[0] && !isPlan(asked[0].job)) requirePlanApproved(store, task, actor);
    const turns = asked.map((request, index) => {
      const runtime = isPlan(request.job) ? planner : chosen;
      return planTurn(
        store,
        getTask(store, task.id),
        waits || index > 0 ? { ...runtime, freshProbe: false } : runtime,
        { ...request, actor },
      );
    });
    if (asked[0]?.session === "fork") requireParentUnchanged(store, task);
    if (replaced.some(({ id }) => !findRun(store, id)))
      throw new BelayError("task-busy", "Those follow-ups have just been sent or removed.", "look at the task.", {
        next: step("show", task.id),
      });
    const superseded = runsOf(store, task.id).filter(
      ({ id, startedAt, endedAt, superseded }) =>
        endedAt !== null && !superseded && (startedAt !== null || replaced.some((run) => run.id === id)),
    );
    for (const { id, startedAt } of superseded) {
      if (startedAt === null) deleteRun(store, id);
      else updateRun(store, id, { superseded: 1 });
    }
    for (const run of superseded) store.afterCommit(() => eraseHeldInput(store, run));
    return turns;
  };
}
