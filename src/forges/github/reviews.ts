import * as z from "zod";
import type { Api } from "../api.ts";
import type { Comment, Reference, Reviews } from "../forge.ts";
import { readReviewState } from "./graphql.ts";
import { issuePath, pullPath } from "./paths.ts";
import * as schemas from "./schemas.ts";

type Verdict = Reviews["reviews"][number]["verdict"];
type Written = Pick<z.infer<typeof schemas.comment>, "id" | "user" | "body" | "html_url">;

const VERDICTS: Record<string, Verdict> = { APPROVED: "approved", CHANGES_REQUESTED: "changes-requested" };

export async function readReviews(api: Api, request: Reference): Promise<Reviews> {
  const [state, conversation, reviews, onLines] = await Promise.all([
    readReviewState(api, request),
    api.list(`${issuePath(request)}/comments`, z.array(schemas.comment)),
    api.list(`${pullPath(request)}/reviews`, z.array(schemas.review)),
    api.list(`${pullPath(request)}/comments`, z.array(schemas.reviewComment)),
  ]);
  // The user is also shown the review that they are still writing.
  const unpublished = new Set(reviews.filter(({ state }) => state === "PENDING").map(({ id }) => id));
  const resolved = new Set(onLines.filter(({ node_id }) => state.resolved.has(node_id)).map(({ id }) => id));
  const dated = [
    ...conversation.map((each) => ({ at: each.created_at, comment: toComment("comment", each) })),
    ...reviews
      .filter(({ id, body }) => body && !unpublished.has(id))
      .map((each) => ({
        at: each.submitted_at,
        comment: { ...toComment("review", each), settled: ["APPROVED", "DISMISSED"].includes(each.state) },
      })),
    ...onLines
      .filter((each) => !unpublished.has(each.pull_request_review_id ?? 0))
      .map((each) => ({ at: each.created_at, comment: toLineComment(each, resolved) })),
  ];
  const verdicts = state.verdicts.flatMap(({ author, state }) => {
    const verdict = VERDICTS[state];
    return verdict ? [{ author, verdict }] : [];
  });
  return {
    review: decide(state.decision, verdicts),
    reviews: verdicts,
    comments: dated.sort((a, b) => a.at.localeCompare(b.at)).map(({ comment }) => comment),
  };
}

/** Each kind of comment is numbered by itself. */
export function toComment(kind: "comment" | "review" | "line", { id, user, body, html_url }: Written): Comment {
  return { id: `${kind}-${id}`, author: user, text: body, url: html_url, thread: null, place: null, settled: false };
}

function toLineComment(comment: z.infer<typeof schemas.reviewComment>, resolved: Set<number>): Comment {
  const first = comment.in_reply_to_id ?? comment.id;
  return {
    ...toComment("line", comment),
    thread: String(first),
    place: { path: comment.path, line: comment.line ?? null, excerpt: comment.diff_hunk || null },
    settled: resolved.has(first),
  };
}

/** GitHub gives a decision only where a review is required. */
function decide(decision: string | null, verdicts: Reviews["reviews"]): Reviews["review"] {
  if (verdicts.some(({ verdict }) => verdict === "changes-requested")) return "changes-requested";
  if (decision) return VERDICTS[decision] ?? "required";
  return verdicts.length > 0 ? "approved" : null;
}
