import { resolve } from "node:path";
import { ignore } from "../../diagnostics/log.ts";
import { locateRepository } from "../../git/repository.ts";
import type { Caller } from "../../model/actor.ts";
import { type DiscussionMode, type DiscussOptions, MAX_PANEL, TEAM } from "../../model/discussion.ts";
import { BelayError } from "../../model/error.ts";
import { agentOf } from "../../model/options.ts";
import { dispatch } from "../../runs/dispatch.ts";
import { redactorFor } from "../../runtimes/environment.ts";
import { type DiscussionRecord, getDiscussion, type Round, roundsOf } from "../../store/discussions.ts";
import { objectsPath } from "../../store/paths.ts";
import type { Store } from "../../store/store.ts";
import { findTask, getTask, type TaskRecord } from "../../store/tasks.ts";
import { readAttachments, withEarlier } from "../../tasks/attachments.ts";
import { unusedTaskId } from "../../tasks/create.ts";
import { enqueue } from "../../tasks/enqueue.ts";
import { freezeCheckout, freezeTask } from "../../tasks/freeze.ts";
import { requestsMade, worktreeOf } from "../../tasks/history.ts";
import { titleOf } from "../../tasks/prompt.ts";
import { draftTask } from "../../tasks/start.ts";
import { planTurn } from "../../tasks/turns.ts";
import { asideLike } from "../aside.ts";
import { promptFor } from "./prompts.ts";
import { attachedIn, listedDiscussion, messagesOf } from "./view.ts";

const MAX_REQUESTS = 20_000;

/** Asks one question, in a new discussion or an earlier one, and returns the discussion's id. */
export async function askQuestion(store: Store, options: DiscussOptions & Caller): Promise<string> {
  const known = options.discussion === undefined ? undefined : getDiscussion(store, options.discussion);
  if (known && options.task)
    throw new BelayError("usage", "A discussion keeps its subject.", "name no task, or start a new discussion.");
  const before = known && roundsOf(store, known.id).at(-1);
  const about = options.task ? getTask(store, options.task) : known && taskOf(store, known);
  const cwd =
    known?.checkout ?? about?.repository.path ?? (await locateRepository(resolve(options.cwd ?? "."))).checkout.path;
  const { mode, runtimes } = speakersOf(options, before);
  const sandbox = options.sandbox ?? before?.sandbox ?? undefined;
  // An effort belongs to the speakers that it was chosen for.
  const theirs =
    known &&
    roundsOf(store, known.id).findLast((round) =>
      (options.runtimes ?? []).every((entry) => round.runtimes.includes(entry)),
    );
  const effort = options.effort ?? (options.model ? undefined : theirs?.effort) ?? undefined;
  const attached = withEarlier(readAttachments(options.attachments), known ? attachedIn(store, known.id) : []);

  // Also those who speak later, so that nobody is missing once the lead has been paid for.
  const drafts: Awaited<ReturnType<typeof draftTask>>[] = [];
  for (const entry of runtimes)
    drafts.push(
      await draftTask(
        store,
        { ...options, cwd, sandbox, effort, ...(entry !== undefined && agentOf(entry, options.model)) },
        true,
      ),
    );
  const [{ task: first }] = drafts as [(typeof drafts)[number]];
  const id = known?.id ?? unusedTaskId(store);
  const objects = objectsPath(store, id);
  const baseCommit = about
    ? await freezeTask(objects, worktreeOf(store, about), about.id)
    : await freezeCheckout(objects, { ...options, cwd }, first.baseCommit);

  const question = drafts.reduce(
    (text, { probed }) => redactorFor(probed.launcher.environment).text(text),
    options.prompt,
  );
  const discussion: DiscussionRecord = known ?? {
    id,
    title: titleOf(question),
    checkout: cwd,
    taskId: about?.id ?? null,
  };
  const round: Round = {
    discussionId: discussion.id,
    number: (before?.number ?? 0) + 1,
    question,
    mode,
    absent: {},
    stopped: 0,
    runtimes: drafts.map(({ task }) => [task.runtime, task.settings.model].filter(Boolean).join(":")),
    effort: effort ?? null,
    sandbox: sandbox ?? null,
  };
  const role = mode === "team" ? "lead" : "agent";
  const prompt = promptFor(role, subjectOf(store, about), messagesOf(store, discussion.id), options.prompt);
  const speakers = drafts.slice(0, mode === "team" ? 1 : undefined).map(({ task: draft, probed }) => {
    const task = asideLike(store, draft, {
      kind: "discussion",
      owner: discussion.id,
      title: discussion.title,
      baseCommit,
    });
    const job = { purpose: "discuss", round: round.number, role } as const;
    return {
      ...planTurn(store, task, probed, { prompt, attached, session: "create", job, actor: options.actor }),
      newTask: task,
    };
  });
  options.signal?.throwIfAborted();
  const claims = enqueue(store, () => {
    if (known && (listedDiscussion(store, known).busy || roundsOf(store, known.id).length >= round.number))
      throw new BelayError(
        "discussion-busy",
        `Discussion ${known.id} has another question in progress.`,
        "wait for its answers.",
      );
    if (!known) store.insert("discussions", discussion);
    store.insert("rounds", round);
    return speakers;
  });
  await dispatch(store, claims).catch(ignore("a failure is stored with its own speaker"));
  return discussion.id;
}

/** Once its task is archived or removed, a discussion goes on about the checkout. */
export function taskOf(store: Store, { taskId }: DiscussionRecord): TaskRecord | undefined {
  const task = findTask(store, taskId ?? "");
  return task?.worktree ? task : undefined;
}

export function subjectOf(store: Store, task: TaskRecord | undefined): string {
  if (!task) return "Your working directory holds a copy of the user's repository.";
  const asked = requestsMade(store, task.id).join("\n\n").slice(0, MAX_REQUESTS).toWellFormed();
  return `Your working directory holds a copy of a task's files. The last commit is the task's work, for which an agent was asked:\n\n${asked}`;
}

/** One entry for each speaker. Undefined is the default runtime. */
function speakersOf(
  options: DiscussOptions,
  before: Round | undefined,
): { mode: DiscussionMode; runtimes: (string | undefined)[] } {
  const named = options.runtimes?.length ? options.runtimes : undefined;
  const kept = before?.runtimes.map((entry) => (options.model ? agentOf(entry).runtime : entry));
  const given: (string | undefined)[] = named ?? kept ?? [undefined];
  const mode = options.mode ?? (named ? undefined : before?.mode) ?? (given.length > 1 ? "panel" : "direct");
  const [least, most] = { direct: [1, 1], panel: [2, MAX_PANEL], team: [1, TEAM.length] }[mode] as [number, number];
  if (given.length < least || (named && given.length > most)) {
    const wanted = least === most ? "one runtime" : `${least} to ${most} runtimes`;
    throw new BelayError("usage", `The mode ${mode} takes ${wanted}.`, "name that many, or choose another mode.", {
      option: "mode",
    });
  }
  return {
    mode,
    runtimes: mode === "team" ? TEAM.map((_, position) => given[position % given.length]) : given.slice(0, most),
  };
}
