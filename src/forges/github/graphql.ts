// What GitHub's REST API cannot do or does not say.

import * as z from "zod";
import { parseJson } from "../../model/json.ts";
import type { Api } from "../api.ts";
import type { Reference } from "../forge.ts";
import { author } from "./schemas.ts";

const MARK_READY = `mutation MarkReady($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId }
}`;
const REVIEW_STATE = `query ReviewState($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewDecision
    latestOpinionatedReviews(first: 100, writersOnly: true) { nodes { state author { login } } }
    reviewThreads(first: 100, after: $after) {
      nodes { isResolved comments(first: 1) { nodes { id } } }
      pageInfo { hasNextPage endCursor }
    }
  } }
}`;
const REVIEWERS = `query Reviewers($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(first: 100, after: $after) {
      nodes { authorCanPushToRepository author { __typename login } }
      pageInfo { hasNextPage endCursor }
    }
  } }
}`;
const BASE_RULES = `query BaseRules($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    isMergeQueueEnabled
    baseRef { refUpdateRule { requiresLinearHistory } }
  } }
}`;

const failure = z.object({ errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).min(1) });
const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });
const reviewState = z.object({
  reviewDecision: z.string().nullable(),
  latestOpinionatedReviews: z.object({ nodes: z.array(z.object({ state: z.string(), author })) }).nullable(),
  reviewThreads: z.object({
    nodes: z.array(
      z.object({ isResolved: z.boolean(), comments: z.object({ nodes: z.array(z.object({ id: z.string() })) }) }),
    ),
    pageInfo,
  }),
});
const actor = z.object({ __typename: z.string(), login: z.string() });
const reviewers = z.object({
  reviews: z
    .object({
      nodes: z.array(z.object({ authorCanPushToRepository: z.boolean(), author: actor.nullable() })),
      pageInfo,
    })
    .nullable(),
});
const baseRules = z.object({
  isMergeQueueEnabled: z.boolean(),
  baseRef: z.object({ refUpdateRule: z.object({ requiresLinearHistory: z.boolean() }).nullable() }).nullable(),
});

interface ReviewState {
  decision: string | null;
  /** Only of those who can write: on a public project anyone can approve. */
  verdicts: { author: string; state: string }[];
  /** The node id of the first comment of each resolved thread. */
  resolved: Set<string>;
}

/** GraphQL reports a rate limit with status 200. */
export function isRateLimited(text: string): boolean {
  return failure.safeParse(parseJson(text)).data?.errors.some(({ type }) => type?.startsWith("RATE_LIMIT")) ?? false;
}

export async function markReady(api: Api, id: string): Promise<void> {
  await ask(api, MARK_READY, { id }, z.object({}));
}

export async function readReviewState(api: Api, request: Reference): Promise<ReviewState> {
  const resolved = new Set<string>();
  let after: string | null = null;
  while (true) {
    const page: z.infer<typeof reviewState> = await askPull(api, REVIEW_STATE, { ...request, after }, reviewState);
    const { nodes, pageInfo } = page.reviewThreads;
    for (const { isResolved, comments } of nodes)
      if (isResolved && comments.nodes[0]) resolved.add(comments.nodes[0].id);
    if (!pageInfo.hasNextPage)
      return { decision: page.reviewDecision, verdicts: page.latestOpinionatedReviews?.nodes ?? [], resolved };
    after = pageInfo.endCursor;
  }
}

/** Whether each person who has reviewed it can push, by login. GitHub tells this to anyone who can read the reviews. */
export async function readReviewers(api: Api, request: Reference): Promise<Map<string, boolean>> {
  const canPush = new Map<string, boolean>();
  let after: string | null = null;
  while (true) {
    const { reviews }: z.infer<typeof reviewers> = await askPull(api, REVIEWERS, { ...request, after }, reviewers);
    // An app's login lacks its "[bot]" here, so it could be taken for the person who has that name.
    for (const { author, authorCanPushToRepository } of reviews?.nodes ?? [])
      if (author?.__typename === "User") canPush.set(author.login, authorCanPushToRepository);
    if (!reviews?.pageInfo.hasNextPage) return canPush;
    after = reviews.pageInfo.endCursor;
  }
}

/** REST shows a branch's protection only to administrators. */
export async function readBaseRules(api: Api, request: Reference): Promise<{ hasQueue: boolean; isLinear: boolean }> {
  const { isMergeQueueEnabled, baseRef } = await askPull(api, BASE_RULES, request, baseRules);
  return { hasQueue: isMergeQueueEnabled, isLinear: baseRef?.refUpdateRule?.requiresLinearHistory ?? false };
}

async function askPull<T>(
  api: Api,
  query: string,
  { project, ...variables }: Reference & { after?: string | null },
  pullRequest: z.ZodType<T>,
): Promise<T> {
  const [owner, name] = project.split("/");
  const schema = z.object({ repository: z.object({ pullRequest }) });
  return (await ask(api, query, { owner, name, ...variables }, schema)).repository.pullRequest;
}

async function ask<T>(api: Api, query: string, variables: object, data: z.ZodType<T>): Promise<T> {
  const reply = await api.write("POST", "graphql", { query, variables }, z.union([failure, z.object({ data })]));
  if ("errors" in reply) throw api.refusal(reply.errors.map(({ message }) => message).join(" "));
  return reply.data;
}
