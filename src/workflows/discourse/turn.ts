import {
  agentFor,
  type DiscussionMessage,
  isCritic,
  materialConcerns,
  type Speaker,
  TEAM,
} from "../../model/discussion.ts";
import { toProblem } from "../../model/error.ts";
import { isEnded } from "../../model/task.ts";
import { readOnlyTurn } from "../../runs/read-only.ts";
import { attempt } from "../../runs/steps.ts";
import type { Ending, Supervised } from "../../runs/supervise.ts";
import { USAGE_LIMIT } from "../../runtimes/failures.ts";
import { getDiscussion, noteAbsence, type Round, roundsOf } from "../../store/discussions.ts";
import { findRun, type RunRecord } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask } from "../../store/tasks.ts";
import { attachedTo } from "../../tasks/attachments.ts";
import { probeRuntimeOf } from "../../tasks/runtime-of.ts";
import type { PlannedTask } from "../../tasks/start.ts";
import { planTurn } from "../../tasks/turns.ts";
import { asideLike } from "../aside.ts";
import { promptFor } from "./prompts.ts";
import { seat } from "./seats.ts";
import { subjectOf, taskOf } from "./start.ts";
import { messagesOf } from "./view.ts";

/** One speaker's turn. It starts whoever speaks next before it ends, so the discussion is never seen idle between them. */
export async function discussionTurn(store: Store, run: Supervised, number: number): Promise<Ending> {
  const outcome = await attempt(run, () => readOnlyTurn(run));
  const own = getTask(store, run.taskId);
  const discussion = getDiscussion(store, own.owner ?? "");
  const round = (): Round => roundsOf(store, discussion.id)[number - 1] as Round;
  const due = (): Speaker[] =>
    round().stopped || run.signal.aborted
      ? []
      : nextSpeakers(messagesOf(store, discussion.id).filter((each) => each.round === number));

  const roles = due();
  const speakers: PlannedTask[] = [];
  const subject = subjectOf(store, taskOf(store, discussion));
  const earlier = messagesOf(store, discussion.id);
  for (const role of roles) {
    try {
      const { runtime, model = null } = agentFor(round().runtimes, role);
      const probed = await probeRuntimeOf(store, own, "create", run.signal, { runtime, readOnly: true });
      const settings = { ...own.settings, model, effort: round().effort };
      const task = asideLike(store, own, {
        kind: "discussion",
        owner: discussion.id,
        baseCommit: own.baseCommit,
        runtime: probed.launcher.runtime,
        settings,
      });
      const attached = attachedTo(store, findRun(store, run.assignment.runId) as RunRecord);
      const job = { purpose: "discuss", round: number, role } as const;
      speakers.push({
        task,
        turn: planTurn(store, task, probed, {
          prompt: promptFor(role, subject, earlier),
          attached,
          session: "create",
          job,
        }),
      });
    } catch (error) {
      if (!run.signal.aborted) noteAbsence(store, round(), role, run.redactor.data(toProblem(error)));
    }
  }
  // Both critics may end at once, and only one may start the correction.
  await seat(store, speakers, () => due().some((role) => roles.includes(role)));
  return { outcome, tree: null };
}

/** Who speaks next in a round, given who has. */
function nextSpeakers(round: DiscussionMessage[]): Speaker[] {
  const having = (role: Speaker): DiscussionMessage | undefined => round.find((message) => message.role === role);
  if (having("lead")?.state !== "completed" || having("correction")) return [];
  const unheard = TEAM.filter((role) => isCritic(role) && !having(role));
  if (unheard.length > 0) return unheard;
  // A critic on the lead's runtime has found that a correction would meet a limit.
  if (round.some(({ runtime, error }) => error?.code === USAGE_LIMIT && runtime === having("lead")?.runtime)) return [];
  return round.every(({ state }) => isEnded(state)) && round.flatMap(materialConcerns).length > 0 ? ["correction"] : [];
}
