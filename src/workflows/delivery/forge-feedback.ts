// What a pull request has for the agent, and the agent's replies.

import { stripVTControlCharacters } from "node:util";
import type { Check } from "../../forges/forge.ts";
import { git } from "../../git/git.ts";
import { withBothEnds } from "../../model/abridge.ts";
import { BelayError } from "../../model/error.ts";
import type { Carried } from "../../model/job.ts";
import type { ForgeComment } from "../../model/pull-request.ts";
import { describePlace } from "../../model/pull-request.ts";
import { step } from "../../model/step.ts";
import { withoutPlaceholders } from "../../secrets/redactor.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { redactorOf } from "../../tasks/history.ts";
import type { Opened } from "./follow.ts";
import { quoted } from "./markdown.ts";

/** In characters, of each log, and of all together. */
const SENT = 14_000;
const SENT_IN_ALL = 200_000;
const EXCERPT_LINES = 8;
const MAX_REPLY = 4000;
/** What CI services put before each line, and around each step. */
const LOG_NOISE = /^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z |section_(start|end):\d+:\S+\r/gm;
const REPLY =
  /^[ >*_-]{0,6}reply (?:to )?(?:comment )?(\d+)[*_]{0,2}:[*_]{0,2}[ \t]*(.*(?:\n(?![ >*_-]{0,6}(?:reply|title|commit|summary)\b).+)*)/gim;

export async function describeFailedJobs(
  store: Store,
  { id }: TaskRecord,
  opened: Opened,
  failed: Check[],
): Promise<string[]> {
  if (failed.length === 0) return [];
  const redactor = redactorOf(store, id);
  const parts = ["On the pull request, CI failed. Fix the cause, and do not weaken a test or a check."];
  for (const { name, job, summary } of failed) {
    const log = (job && (await opened.forge.log(opened.reference, job))) || `${summary}\n(The forge has no log of it.)`;
    const plain = redactor.text(stripVTControlCharacters(`${name}:\n${log}`).replace(LOG_NOISE, "").trim());
    parts.push(withoutPlaceholders(withBothEnds(plain, Math.min(SENT, Math.floor(SENT_IN_ALL / failed.length)))));
  }
  return parts;
}

export async function describeForgeComments(task: TaskRecord, comments: ForgeComment[]): Promise<string[]> {
  if (comments.length === 0) return [];
  const described = comments.map(async ({ author, place, text }, at) => {
    const lines = place && (place.excerpt?.replace(/^@@.*\n?/, "") || (await linesOf(task, place)));
    const excerpt = lines ? `${lines.split("\n").slice(-EXCERPT_LINES).join("\n").replace(/^/gm, "> ")}\n` : "";
    const where = place ? `, on ${describePlace(place)}` : "";
    return withoutPlaceholders(`Comment ${at + 1}, by ${author}${where}:\n${excerpt}${text}`);
  });
  return [
    "On the pull request, there are new comments. Address each, or say why it should stay as it is. " +
      'Answer each on a line of its own, such as "Reply 1: …". Belay posts those answers there.',
    ...(await Promise.all(described)),
  ];
}

/** A message with the comments that a person has named, as they were last stored and shown. */
export async function withComments(
  task: TaskRecord,
  written: string,
  handles: string[],
): Promise<{ prompt: string; carries: Carried }> {
  const { id, evidence } = task;
  const chosen = [...new Set(handles)].map((wanted) => {
    const comment = evidence.delivery?.pullRequest?.comments?.find((each) => each.handle === wanted);
    if (comment) return comment;
    throw new BelayError(
      "comment-gone",
      `The comment "${wanted}" has been edited, or is not there.`,
      "read the comments again.",
      {
        next: step("show", id),
      },
    );
  });
  const prompt = [written, ...(await describeForgeComments(task, chosen))].filter(Boolean).join("\n\n");
  return { prompt, carries: { checks: [], comments: chosen.map((comment) => comment.id) } };
}

/** `said` is all that the agent answered, and `commit` what was pushed since, if anything. */
export function replyTo(number: number, said: string, commit: string | undefined): string {
  const own = [...said.replaceAll("\r", "").matchAll(REPLY)]
    .findLast(([, given]) => Number(given) === number)?.[2]
    ?.trim();
  const fact = commit ? `Belay has pushed ${commit} since.` : "It changed nothing.";
  if (!own) return `The agent has had this comment, and gave no answer. ${fact}`;
  return `${quoted(own.slice(0, MAX_REPLY).toWellFormed())}\n\nThat is the agent's answer. ${fact}`;
}

async function linesOf(
  { worktree, evidence }: TaskRecord,
  { path, line }: NonNullable<ForgeComment["place"]>,
): Promise<string> {
  if (!worktree || !line) return "";
  const file = await git(worktree, ["cat-file", "blob", `${evidence.delivery?.commit}:${path}`], { accept: [128] });
  return file
    .split("\n", line)
    .map((text) => text.slice(0, 500))
    .join("\n");
}
