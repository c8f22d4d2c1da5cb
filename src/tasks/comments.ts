import type { Comment } from "../model/diff.ts";
import { describeLines } from "../model/diff.ts";
import { BelayError } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { withoutPlaceholders } from "../secrets/redactor.ts";
import { commentsOn, deleteComment } from "../store/comments.ts";
import { type HeldInput, holdInput, readHeldInput } from "../store/held.ts";
import type { Store } from "../store/store.ts";
import { redactorOf } from "./history.ts";

export function saveComment(store: Store, taskId: string, written: Omit<Comment, "id" | "taskId">): Comment {
  const redactor = redactorOf(store, taskId);
  const comment = { id: newId(10), taskId, ...redactor.data(written) };
  store.commit(() => {
    store.insert("comments", comment);
    holdInput(store, comment, { text: written.text, secrets: redactor.valuesIn(written.text) });
  });
  return comment;
}

/** The chosen comments, exactly as they were written, as a part of one message. */
export function describeComments(store: Store, taskId: string, ids: string[]): HeldInput {
  if (ids.length === 0) return { text: "", secrets: [] };
  const chosen = commentsOn(store, taskId).filter(({ id }) => ids.includes(id));
  if (chosen.length !== ids.length) throw gone();
  const parts = chosen.map((comment) => {
    const { id, side, excerpt } = comment;
    const { text, secrets } = readHeldInput(store, { id, taskId });
    const place = withoutPlaceholders(
      `${describeLines(comment)}${side === "old" ? ", before your change" : ""}\n${excerpt.replace(/^/gm, "> ")}`,
    );
    return { text: `${place}\n\n${text}`, secrets };
  });
  return {
    text: ["I have comments on these lines. Address each.", ...parts.map(({ text }) => text)].join("\n\n"),
    secrets: parts.flatMap(({ secrets }) => secrets),
  };
}

/** Call it in the transaction that queues their message, so that no comment is lost or sent twice. */
export function takeComments(store: Store, taskId: string, ids: string[]): void {
  if (!ids.every((id) => deleteComment(store, taskId, id))) throw gone();
}

function gone(): BelayError {
  return new BelayError("comment-gone", "One of those comments was already sent or deleted.", "look at them again.");
}
