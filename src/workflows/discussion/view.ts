import { agentFor, type Discussion, type DiscussionMessage, isCritic, type Speaker } from "../../model/discussion.ts";
import { isConfined } from "../../model/sandbox.ts";
import { type DiscussionRecord, type Round, roundsOf } from "../../store/discussions.ts";
import { readReply } from "../../store/events.ts";
import { isIdle, runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { ownedBy } from "../../store/tasks.ts";
import { type Attached, attachedTo } from "../../tasks/attachments.ts";
import { liveState } from "../../tasks/view.ts";
import { readVerdict } from "../review/verdict.ts";

export function listedDiscussion(store: Store, { id, title, checkout, taskId }: DiscussionRecord): Discussion {
  const { mode, runtimes } = roundsOf(store, id).at(-1) as Round;
  const speakers = ownedBy(store, id);
  const busy = speakers.some((speaker) => !isIdle(store, speaker.id));
  const confined = isConfined(speakers.at(-1)?.settings.sandbox ?? null);
  return { id, title, repository: checkout, taskId, mode, runtimes, confined, busy };
}

export function viewDiscussion(store: Store, discussion: DiscussionRecord): Required<Discussion> {
  return store.read(() => ({ ...listedDiscussion(store, discussion), messages: messagesOf(store, discussion.id) }));
}

/** Each question is sent with the attachments of the one before, so the last speaker has them all. */
export function attachedIn(store: Store, discussionId: string): Attached[] {
  return runsOf(store, ownedBy(store, discussionId).at(-1)?.id ?? "").flatMap((run) => attachedTo(store, run));
}

/** Nothing is copied from the journals, so no crash can leave a discussion at odds with what its agents said. */
export function messagesOf(store: Store, discussionId: string): DiscussionMessage[] {
  const spoken = ownedBy(store, discussionId).flatMap(({ id, runtime, settings: { model } }) =>
    runsOf(store, id).flatMap((run): DiscussionMessage | [] => {
      if (run.job.purpose !== "discuss") return [];
      const { role, round } = run.job;
      const text = readReply(store, run.id);
      const state = run.outcome?.state ?? (run.endedAt ? "interrupted" : liveState(store, run));
      const critique = isCritic(role) && state === "completed" ? readVerdict(text) : null;
      return { role, runtime, model, text, round, state, error: run.outcome?.error ?? null, critique };
    }),
  );
  return roundsOf(store, discussionId).flatMap(({ number: round, question, absent, runtimes }): DiscussionMessage[] => {
    const blank = { runtime: null, model: null, text: "", round, error: null, critique: null };
    const missing = Object.entries(absent).map(([role, error]) => ({
      ...blank,
      role: role as Speaker,
      state: "failed" as const,
      error,
      runtime: agentFor(runtimes, role as Speaker).runtime ?? null,
    }));
    return [
      { ...blank, role: "user", state: "completed", text: question },
      ...spoken.filter((each) => each.round === round),
      ...missing,
    ];
  });
}
