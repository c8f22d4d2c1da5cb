// What has happened on a pull request that is followed, for a task whose work is all pushed.

import { markedAsReply, type Reading } from "../../forges/reading.ts";
import { applyWork } from "../../git/merge.ts";
import { inStore, looking } from "../../git/objects.ts";
import { remoteTip } from "../../git/remote.ts";
import { nameSome } from "../../model/abridge.ts";
import type { CourseRecord } from "../../model/course-record.ts";
import { step } from "../../model/step.ts";
import { count } from "../../model/wording.ts";
import { withoutPlaceholders } from "../../secrets/redactor.ts";
import { readReply } from "../../store/events.ts";
import { runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask, type TaskRecord, updateTask } from "../../store/tasks.ts";
import { carriedBy, worktreeOf } from "../../tasks/history.ts";
import { fetchTarget, type Opened } from "../../workflows/delivery/follow.ts";
import { describeFailedJobs, describeForgeComments, replyTo } from "../../workflows/delivery/forge-feedback.ts";
import { whenSpent } from "./decide.ts";
import { halt, type Move, roundsUsed } from "./move.ts";

/** The rest wait for the next round. */
const MAX_COMMENTS = 50;

type Seen = Opened & Reading;

/** Replies to the comments that the agent has dealt with, and says what the pull request needs next. */
export async function moveForEvents(store: Store, task: TaskRecord, course: CourseRecord, seen: Seen): Promise<Move> {
  const { request, delivery } = seen;
  if (request.head !== delivery.commit) {
    // A forge takes a moment to learn of a push.
    const tip = await remoteTip(
      { ...task.repository, signal: seen.lookup.signal },
      delivery.remote ?? "",
      delivery.branch,
    );
    return { type: !tip || tip === delivery.commit ? "rest" : "pull" };
  }
  await reply(store, task, course, seen);
  const runs = runsOf(store, task.id);
  const more = step("pr", task.id, { follow: true });
  const onto = request.mayConflict && (await conflictingTarget(store, task, seen));
  if (onto) return whenSpent({ course, runs }, `It conflicts with ${request.base}.`, more) ?? { type: "update", onto };

  const sent = carriedBy(runs);
  const keyOf = ({ name }: { name: string }): string => `${request.head} ${name}`;
  const failed = seen.checks.filter(({ status }) => status === "failed");
  const failures = failed.filter((check) => !sent.checks.includes(keyOf(check)));
  const comments = (seen.pullRequest.comments ?? [])
    .filter(
      ({ id, trusted, settled }) => trusted && !settled && !sent.comments.includes(id) && !seen.answered.includes(id),
    )
    .slice(0, MAX_COMMENTS);
  const facts = [
    failed.length > 0 &&
      `CI fails: ${nameSome(
        failed.map(({ name }) => name),
        5,
      )}.`,
    comments.length > 0 && `The pull request has ${count(comments.length, "new comment")}.`,
  ]
    .filter(Boolean)
    .join(" ");
  if (failures.length + comments.length === 0)
    return facts
      ? halt(`${facts} The agent changed nothing.`, "read what it said.", step("show", task.id))
      : { type: "rest" };
  return (
    whenSpent({ course, runs }, facts, more) ?? {
      type: "send",
      round: roundsUsed(course, runs) + 1,
      prompt: [
        ...(await describeFailedJobs(store, task, seen, failures)),
        ...(await describeForgeComments(task, comments)),
      ].join("\n\n"),
      feedback: { carries: { checks: failures.map(keyOf), comments: comments.map(({ id }) => id) } },
    }
  );
}

async function reply(store: Store, { id }: TaskRecord, course: CourseRecord, seen: Seen): Promise<void> {
  const { forge, reference, delivery, pullRequest } = seen;
  const runs = runsOf(store, id);
  const answered = new Set([...course.answered, ...seen.answered]);
  for (const [at, run] of runs.entries()) {
    const ids = run.outcome?.state === "completed" ? carriedBy([run]).comments : [];
    const hasChanged =
      runs.slice(0, at).findLast(({ checkpoint }) => checkpoint)?.checkpoint?.tree !== run.checkpoint?.tree;
    for (const [position, commentId] of ids.entries()) {
      const comment = pullRequest.comments?.find((each) => each.id === commentId);
      if (!comment || answered.has(commentId)) continue;
      const text = replyTo(
        position + 1,
        withoutPlaceholders(readReply(store, run.id)),
        hasChanged ? delivery.commit : undefined,
      );
      await forge.reply(reference, comment, markedAsReply(text, comment));
      answered.add(commentId);
      // So that a reply which someone deletes is not posted again.
      store.commit(() => {
        const now = getTask(store, id).course;
        if (now) updateTask(store, id, { course: { ...now, answered: [...answered] } });
      });
    }
  }
}

/** The forge's word is only a hint: it may be out of date, or have another reason. */
async function conflictingTarget(store: Store, task: TaskRecord, seen: Seen): Promise<string | undefined> {
  const tip = await fetchTarget(task, seen, seen.request.base);
  const { conflicts } = await looking(inStore(worktreeOf(store, task)), (place) =>
    applyWork(place, seen.delivery, tip),
  );
  return conflicts.length > 0 ? tip : undefined;
}
