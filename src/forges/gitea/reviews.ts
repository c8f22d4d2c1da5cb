import type { Comment, Reference, Reviews } from "../forge.ts";
import { type Connection, encodePath, issuePath, pullPath, repoPath } from "./connection.ts";
import * as schemas from "./schemas.ts";

/** Times are whole seconds, so `sequence` breaks a tie. */
type Dated = Comment & { time: number; sequence: number };

/** An imported text must not get the trust of whoever imported it, or of a local account with its author's name. */
export function authorOf({ user, original_author }: Pick<schemas.PlainComment, "user" | "original_author">): string {
  return original_author ? `${original_author} (imported)` : user;
}

export async function readComments(connection: Connection, issue: Reference): Promise<Comment[]> {
  return inOrder(await plainComments(connection, issue));
}

export async function readReviews(connection: Connection, request: Reference): Promise<Reviews> {
  const { api } = connection;
  const reviews = (await listReviews(connection, request)).filter(({ state }) => state !== "PENDING");
  const comments = await plainComments(connection, request);
  for (const review of reviews) {
    if (review.body) comments.push(textOf(review));
    if (review.comments_count > 0) comments.push(...(await lineComments(connection, request, review)));
  }
  const { base } = await api.get(pullPath(request), schemas.pull);
  const branch = await api.find(`${repoPath(request.project)}/branches/${encodePath(base.ref)}`, schemas.branch);
  const verdicts = latestVerdicts(reviews);
  return {
    review: decide(verdicts, branch?.required_approvals ?? 0),
    reviews: verdicts.map(({ user, state }) => ({
      author: user,
      verdict: state === "APPROVED" ? "approved" : "changes-requested",
    })),
    comments: inOrder(comments),
  };
}

/** The API has no replies. The comments on one line are one conversation, so a reply is a review with one such comment. */
export async function reply(connection: Connection, request: Reference, to: Comment, body: string): Promise<void> {
  const { api } = connection;
  const [, side, line, path] = /^(new|old):(\d+):(.+)$/s.exec(to.thread ?? "") ?? [];
  // A new review would also publish the one that the user is still writing.
  if (path && !(await hasPendingReview(connection, request))) {
    const comments = [{ path, body, [`${side}_position`]: Number(line) }];
    await api.write("POST", `${pullPath(request)}/reviews`, { event: "COMMENT", comments });
  } else await api.write("POST", `${issuePath(request)}/comments`, { body });
}

async function hasPendingReview(connection: Connection, request: Reference): Promise<boolean> {
  const pending = (await listReviews(connection, request)).filter(({ state }) => state === "PENDING");
  if (pending.length === 0) return false;
  // The server's administrators see everyone's.
  const { login } = await connection.api.get("/user", schemas.user);
  return pending.some(({ user }) => user === login);
}

function listReviews(connection: Connection, request: Reference): Promise<schemas.Review[]> {
  return connection.listUnlinked(`${pullPath(request)}/reviews`, schemas.listOf(schemas.review), "id");
}

/** This list has no pages. */
async function plainComments({ api }: Connection, issue: Reference): Promise<Dated[]> {
  return (await api.get(`${issuePath(issue)}/comments`, schemas.listOf(schemas.comment))).map(toComment);
}

/** Nor has this one. */
async function lineComments({ api }: Connection, request: Reference, { id }: schemas.Review): Promise<Dated[]> {
  const comments = await api.get(`${pullPath(request)}/reviews/${id}/comments`, schemas.listOf(schemas.lineComment));
  const threadOf = ({ path, position, original_position }: (typeof comments)[number]): string =>
    original_position > 0 ? `old:${original_position}:${path}` : `new:${position}:${path}`;
  // Only the first comment of a conversation is marked.
  const resolved = new Set(comments.filter(({ resolver }) => resolver).map(threadOf));
  return comments.map((comment) => ({
    ...toComment(comment),
    thread: threadOf(comment),
    place: { path: comment.path, line: comment.position || null, excerpt: comment.diff_hunk || null },
    settled: resolved.has(threadOf(comment)),
  }));
}

function toComment(comment: schemas.PlainComment): Dated {
  return {
    id: `comment-${comment.id}`,
    author: authorOf(comment),
    text: comment.body,
    url: comment.html_url || null,
    thread: null,
    place: null,
    settled: false,
    time: Date.parse(comment.created_at),
    sequence: comment.id,
  };
}

function textOf(review: schemas.Review): Dated {
  return {
    ...toComment({ ...review, original_author: "", created_at: review.submitted_at }),
    id: `review-${review.id}`,
    settled: review.state === "APPROVED" || review.dismissed,
    // Reviews are numbered apart from comments.
    sequence: Number.MAX_SAFE_INTEGER,
  };
}

function inOrder(comments: Dated[]): Comment[] {
  return comments
    .sort((a, b) => a.time - b.time || a.sequence - b.sequence)
    .map(({ time, sequence, ...comment }) => comment);
}

function latestVerdicts(reviews: schemas.Review[]): schemas.Review[] {
  const verdicts = reviews.filter(({ state }) => state === "APPROVED" || state === "REQUEST_CHANGES");
  const latest = new Map(verdicts.sort((a, b) => a.id - b.id).map((review) => [review.user, review]));
  return [...latest.values()].filter(({ dismissed }) => !dismissed);
}

/** Anyone can review, but only official reviews count. */
function decide(verdicts: schemas.Review[], required: number): Reviews["review"] {
  const official = verdicts.filter((review) => review.official);
  if (official.some(({ state }) => state === "REQUEST_CHANGES")) return "changes-requested";
  if (official.length < required) return "required";
  return official.length > 0 ? "approved" : null;
}
