// The four GraphQL operations that Belay sends, told apart by their names. Their fields are not checked here.

import type { Model, Request } from "./model.ts";

const PAGE_SIZE = 5;

export function answerGraphql(
  model: Model,
  { query, variables }: { query: string; variables: Record<string, string> },
) {
  const [, operation] = /^\w+ (\w+)/.exec(query);
  const request = variables.id
    ? model.requests.find((each) => nodeIdOf(each) === variables.id)
    : model.request(variables.number, `${variables.owner}/${variables.name}`);
  if (!request) return { data: null, errors: [{ type: "NOT_FOUND", message: "Could not resolve to a PullRequest." }] };
  if (operation === "MarkReady") {
    request.draft = false;
    return { data: { markPullRequestReadyForReview: { clientMutationId: null } } };
  }
  const fields = {
    ReviewState: () => reviewState(model, request, Number(variables.after ?? 0)),
    Reviewers: () => reviewers(model, request, Number(variables.after ?? 0)),
    BaseRules: () => ({ isMergeQueueEnabled: model.hasQueue, baseRef: { refUpdateRule: null } }),
  };
  return { data: { repository: { pullRequest: fields[operation]() } } };
}

export function nodeIdOf({ project, number }: Request): string {
  return `PR_${project}_${number}`;
}

/** A comment on a line is in a review too. */
function reviewers(model: Model, { project, notes }: Request, from: number) {
  const reviews = notes
    .filter(({ verdict, place }) => verdict || place)
    .map(({ author, isApp }) => ({
      authorCanPushToRepository: isApp || (author !== null && model.roleOf(project, author) !== "read"),
      author: author && { __typename: isApp ? "Bot" : "User", login: author },
    }));
  const to = from + PAGE_SIZE;
  const pageInfo = { hasNextPage: to < reviews.length, endCursor: `${to}` };
  return { reviews: { nodes: reviews.slice(from, to), pageInfo } };
}

function reviewState(model: Model, request: Request, from: number) {
  const reviews = model.verdicts(request).map(({ author, verdict }) => ({
    state: verdict === "approved" ? "APPROVED" : "CHANGES_REQUESTED",
    author: author && { login: author },
  }));
  const threads = request.notes
    .filter(({ place, replyTo }) => place && !replyTo)
    .map(({ id, resolved = false }) => ({ isResolved: resolved, comments: { nodes: [{ id: `PRRC_${id}` }] } }));
  const to = from + PAGE_SIZE;
  return {
    reviewDecision: model.needsApproval ? (reviews.at(-1)?.state ?? "REVIEW_REQUIRED") : null,
    latestOpinionatedReviews: { nodes: reviews },
    reviewThreads: {
      nodes: threads.slice(from, to),
      pageInfo: { hasNextPage: to < threads.length, endCursor: `${to}` },
    },
  };
}
