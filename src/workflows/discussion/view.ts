import { agentFor, type Discussion, type DiscussionMessage, isCritic, type Speaker } from "../../model/discussion.ts";
import type { Attachment } from "../../model/manifest.ts";
import { isConfined } from "../../model/sandbox.ts";
import { type DiscussionRecord, type Round, roundsOf } from "../../store/discussions.ts";
import { readReply } from "../../store/events.ts";
import { isIdle, runsOf, turnOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { findTask, ownedBy } from "../../store/tasks.ts";
import { type Attached, attachedTo } from "../../tasks/attachments.ts";
import { liveState } from "../../tasks/view.ts";
import { readVerdict } from "../review/verdict.ts";

export function listedDiscussion(store: Store, { id, title, checkout, taskId }: DiscussionRecord): Discussion {
  const { mode, runtimes } = roundsOf(store, id).at(-1) as Round;
  const speakers = ownedBy(store, id);
  const busy = speakers.some((speaker) => !isIdle(store, speaker.id));
  const confined = isConfined(speakers.at(-1)?.settings.sandbox ?? null);
  return {
    id,
    title,
    repository: checkout,
    taskId,
    taskIsGone: taskId !== null && !findTask(store, taskId)?.worktree,
    mode,
    runtimes,
    confined,
    busy,
  };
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
  const sent = new Map<number, Attachment[]>();
  const spoken = ownedBy(store, discussionId).flatMap(({ id, runtime, settings: { model } }) =>
    runsOf(store, id).flatMap((run): DiscussionMessage | [] => {
      if (run.job.purpose !== "discuss") return [];
      const { role, round } = run.job;
      const text = readReply(store, run.id);
      const state = run.outcome?.state ?? (run.endedAt ? "interrupted" : liveState(store, run));
      const critique = isCritic(role) && state === "completed" ? readVerdict(text) : null;
      sent.set(round, turnOf(run)?.attachments ?? []);
      return { role, runtime, model, text, attachments: [], round, state, error: run.outcome?.error ?? null, critique };
    }),
  );
  return roundsOf(store, discussionId).flatMap(({ number: round, question, absent, runtimes }): DiscussionMessage[] => {
    const added = (sent.get(round) ?? []).filter(
      ({ sha256 }) => !sent.get(round - 1)?.some((earlier) => earlier.sha256 === sha256),
    );
    const blank = { runtime: null, model: null, text: "", attachments: [], round, error: null, critique: null };
    const missing = Object.entries(absent).map(([role, error]) => ({
      ...blank,
      role: role as Speaker,
      state: "failed" as const,
      error,
      runtime: agentFor(runtimes, role as Speaker).runtime ?? null,
    }));
    return [
      { ...blank, role: "user", state: "completed", text: question, attachments: added.map(({ name }) => name) },
      ...spoken.filter((each) => each.round === round),
      ...missing,
    ];
  });
}
