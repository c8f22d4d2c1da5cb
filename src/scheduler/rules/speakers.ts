import type { Actor } from "../../model/actor.ts";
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
import { redactorFor } from "../../runtimes/environment.ts";
import { getDiscussion, noteAbsence, type Round, roundsOf } from "../../store/discussions.ts";
import { attachedTo } from "../../tasks/attachments.ts";
import type { PlannedRun } from "../../tasks/enqueue.ts";
import { probeRuntimeOf } from "../../tasks/runtime-of.ts";
import { planTurn } from "../../tasks/turns.ts";
import { asideLike } from "../../workflows/aside.ts";
import { promptFor } from "../../workflows/discussion/prompts.ts";
import { subjectOf, taskOf } from "../../workflows/discussion/start.ts";
import { messagesOf } from "../../workflows/discussion/view.ts";
import type { Ended, Rule } from "../rule.ts";

/** In a team, the critics follow the lead, and a material concern calls for the lead's correction. */
export const speakers: Rule = {
  name: "speakers",
  needsVariables: true,
  isDue: (ended) => dueSpeakers(ended).length > 0,
  async plan(ended, actor) {
    const { store, run } = ended;
    const round = roundOf(ended) as Round;
    const planned: PlannedRun[] = [];
    const absent = new Map<Speaker, unknown>();
    for (const role of dueSpeakers(ended))
      await planSpeaker(ended, round, role, actor).then(
        (speaker) => planned.push(speaker),
        (error: unknown) => absent.set(role, error),
      );
    return () => {
      const redactor = redactorFor(run.manifest?.launcher.environment);
      for (const [role, error] of absent) noteAbsence(store, round, role, redactor.data(toProblem(error)));
      return planned;
    };
  },
};

function roundOf({ store, run: { job }, task }: Ended): Round | undefined {
  return job.purpose === "discuss" ? roundsOf(store, task.owner ?? "")[job.round - 1] : undefined;
}

function dueSpeakers(ended: Ended): Speaker[] {
  const round = roundOf(ended);
  if (round?.mode !== "team" || round.stopped || ended.run.stopRequested) return [];
  return nextSpeakers(messagesOf(ended.store, round.discussionId).filter((each) => each.round === round.number));
}

function nextSpeakers(round: DiscussionMessage[]): Speaker[] {
  const having = (role: Speaker): DiscussionMessage | undefined => round.find((message) => message.role === role);
  if (having("lead")?.state !== "completed" || having("correction")) return [];
  const unheard = TEAM.filter((role) => isCritic(role) && !having(role));
  if (unheard.length > 0) return unheard;
  // A critic on the lead's runtime has found that a correction would meet a limit.
  if (round.some(({ runtime, error }) => error?.code === "usage-limit" && runtime === having("lead")?.runtime))
    return [];
  return round.every(({ state }) => isEnded(state)) && round.flatMap(materialConcerns).length > 0 ? ["correction"] : [];
}

async function planSpeaker(
  { store, run, task }: Ended,
  round: Round,
  role: Speaker,
  actor: Actor,
): Promise<PlannedRun> {
  const discussion = getDiscussion(store, round.discussionId);
  const { runtime, model = null } = agentFor(round.runtimes, role);
  const probed = await probeRuntimeOf(store, task, "create", undefined, { runtime, readOnly: true });
  const newTask = asideLike(store, task, {
    kind: "discussion",
    owner: discussion.id,
    baseCommit: task.baseCommit,
    runtime: probed.launcher.runtime,
    settings: { ...task.settings, model, effort: round.effort },
  });
  const turn = planTurn(store, newTask, probed, {
    prompt: promptFor(role, subjectOf(store, taskOf(store, discussion)), messagesOf(store, discussion.id)),
    attached: attachedTo(store, run),
    session: "create",
    job: { purpose: "discuss", round: round.number, role },
    actor,
  });
  return { ...turn, newTask };
}
