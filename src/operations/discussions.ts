import * as z from "zod";
import type { Discussion } from "../model/discussion.ts";
import { DISCUSSION_MODES } from "../model/discussion.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { getDiscussion, listDiscussions } from "../store/discussions.ts";
import { discardDiscussion, stopSpeakers } from "../workflows/discussion/end.ts";
import { askQuestion } from "../workflows/discussion/start.ts";
import { listedDiscussion, viewDiscussion } from "../workflows/discussion/view.ts";
import { attachments, cwd, effort, id, model, name, option, prompt, sandbox } from "./fields.ts";
import { operation } from "./operation.ts";

export const discuss = operation({
  summary: "Ask agents about the repository or a task, read-only",
  input: {
    prompt,
    cwd,
    mode: option(z.enum(DISCUSSION_MODES), "mode", "one agent, several side by side, or a lead with two critics"),
    runtimes: option(z.array(name), "id[:model]", "an agent to ask; a team takes lead, skeptic, verifier"),
    task: option(id, "task", "talk about this task's files"),
    discussion: option(id, "id", "go on with a discussion"),
    model,
    effort,
    sandbox,
    attachments,
  },
  right: "work",
  route: "POST /discussions",
  once: true,
  run: async (input, store): Promise<Required<Discussion>> =>
    viewDiscussion(store, getDiscussion(store, await askQuestion(store, input))),
});

export const discussions = operation({
  summary: "List discussions, newest first",
  input: {},
  right: "read",
  route: "GET /discussions",
  run: (_, store): Discussion[] => listDiscussions(store).map((each) => listedDiscussion(store, each)),
});

export const showDiscussion = operation({
  summary: "Show a discussion with its messages",
  input: { discussion: id },
  right: "read",
  route: "GET /discussions/{discussion}",
  run: ({ discussion }, store): Required<Discussion> => viewDiscussion(store, getDiscussion(store, discussion)),
});

export const stopDiscussion = operation({
  summary: "Stop a discussion's agents",
  input: { discussion: id },
  right: "work",
  passive: true,
  route: "POST /discussions/{discussion}/stop",
  async run({ discussion, actor }, store): Promise<Required<Discussion>> {
    const found = getDiscussion(store, discussion);
    await stopSpeakers(store, found.id, actor);
    await schedule(store);
    return viewDiscussion(store, found);
  },
});

export const removeDiscussion = operation({
  summary: "Remove a discussion",
  input: { discussion: id },
  right: "discard",
  route: "DELETE /discussions/{discussion}",
  run: ({ discussion, actor }, store): Promise<void> =>
    discardDiscussion(store, getDiscussion(store, discussion).id, actor),
});
