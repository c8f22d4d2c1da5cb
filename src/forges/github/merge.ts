// GitHub's API lets an administrator merge past a branch's rules without saying so. So Belay asks about them first.

import type * as z from "zod";
import type { Api } from "../api.ts";
import type { Reference } from "../forge.ts";
import { lookUntil } from "../tool.ts";
import { readBaseRules } from "./graphql.ts";
import { pullPath, repositoryPath } from "./paths.ts";
import * as schemas from "./schemas.ts";

/** `unstable` has a check that has not passed, and that no rule requires. */
const MERGEABLE = ["clean", "unstable", "has_hooks"];
const OBSTACLES: Record<string, string> = {
  blocked: "the pull request lacks a review or a check that the project requires",
  behind: "the pull request is behind its base, and the project requires it to be up to date",
  dirty: "the pull request conflicts with its base",
  unknown: "it has not yet worked out whether the pull request can be merged",
};

export async function mergePull(
  api: Api,
  request: Reference,
  { head, squash, signal }: { head: string; squash: boolean; signal: AbortSignal },
): Promise<void> {
  const pull = await lookUntil(
    () => api.get(pullPath(request), schemas.pull),
    ({ state, mergeable_state }) => state !== "open" || mergeable_state !== "unknown",
    signal,
  );
  const obstacle = obstacleOf(pull, head);
  if (obstacle) throw api.refusal(obstacle);
  const allowed = await allowedMethods(api, request, pull.base.ref);
  const method = allowed.find((each) => !squash || each === "squash");
  if (!method) throw api.refusal(`the project does not allow ${squash ? "a squash" : "any way to merge"}`);
  await api.write("PUT", `${pullPath(request)}/merge`, { sha: head, merge_method: method });
}

function obstacleOf(pull: z.infer<typeof schemas.pull>, head: string): string | undefined {
  if (pull.state !== "open") return `the pull request is ${pull.merged ? "merged already" : "closed"}`;
  if (pull.head.sha !== head) return "the pull request is at another commit now";
  if (pull.draft) return "the pull request is a draft";
  if (MERGEABLE.includes(pull.mergeable_state)) return undefined;
  return OBSTACLES[pull.mergeable_state] ?? `the state of the pull request is "${pull.mergeable_state}"`;
}

/** In the order in which GitHub's page offers them. */
async function allowedMethods(api: Api, request: Reference, base: string): Promise<string[]> {
  const path = repositoryPath(request.project);
  const [repository, { hasQueue, isLinear }, rules = []] = await Promise.all([
    api.get(path, schemas.repository),
    readBaseRules(api, request),
    // A plan without rulesets answers with status 403.
    api.find(`${path}/rules/branches/${encodeURIComponent(base)}?per_page=100`, schemas.rules),
  ]);
  if (hasQueue) throw api.refusal("the project merges through a queue", "add the pull request to the queue on GitHub.");
  const needsLinear = isLinear || rules.some(({ type }) => type === "required_linear_history");
  const methods = {
    merge: repository.allow_merge_commit && !needsLinear,
    squash: repository.allow_squash_merge,
    rebase: repository.allow_rebase_merge,
  };
  const rulesAllow = (method: string): boolean =>
    rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true);
  return Object.entries(methods).flatMap(([method, isOn]) => (isOn && rulesAllow(method) ? [method] : []));
}
