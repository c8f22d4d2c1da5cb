import type * as z from "zod";
import type { Api } from "../api.ts";
import type { Reference } from "../forge.ts";
import { lookUntil } from "../tool.ts";
import { projectPath, requestPath } from "./paths.ts";
import * as schemas from "./schemas.ts";

type MergeRequest = z.infer<typeof schemas.request>;

const UNDECIDED = ["unchecked", "checking", "preparing", "approvals_syncing"];
/** GitLab's own refusal is only "405 Method Not Allowed". */
const OBSTACLES: Record<string, string> = {
  ci_must_pass: "needs a pipeline that has passed",
  ci_still_running: "has a pipeline that is still running",
  conflict: "conflicts with its target branch",
  discussions_not_resolved: "has threads that are not resolved",
  draft_status: "is a draft",
  need_rebase: "must be rebased",
  not_approved: "lacks an approval that the project requires",
  not_open: "is not open",
  requested_changes: "has a reviewer who asked for changes",
};

/** Whether GitLab is still working out if it can be merged. */
export function isUndecided(request: MergeRequest): boolean {
  return UNDECIDED.includes(request.detailed_merge_status);
}

export async function mergeRequest(
  api: Api,
  reference: Reference,
  { head, squash, signal }: { head: string; squash: boolean; signal: AbortSignal },
): Promise<void> {
  const path = requestPath(reference);
  const look = (): Promise<MergeRequest> => api.get(path, schemas.request);
  const obstacle = obstacleOf(await lookUntil(look, (request) => !isUndecided(request), signal), head);
  if (obstacle) throw api.refusal(obstacle);
  const project = await api.get(projectPath(reference.project), schemas.project);
  // The API would merge at once, ahead of the train.
  if (project.merge_trains_enabled)
    throw api.refusal("the project merges through a merge train", "add the merge request to the train on GitLab.");
  // GitLab would merge without one.
  if (squash && project.squash_option === "never") throw api.refusal("the project does not allow a squash");
  const squashes = squash || project.squash_option === "always";
  const options = squashes ? { sha: head, squash: true } : { sha: head };
  const after = await api.write("PUT", `${path}/merge`, options, schemas.request);
  // Older versions answer with a success even if the merge itself fails.
  if (after.state === "opened") throw api.refusal(after.merge_error || "the merge failed");
}

function obstacleOf(request: MergeRequest, head: string): string | undefined {
  const status = request.detailed_merge_status;
  if (request.sha !== head) return "the merge request is at another commit now";
  if (isUndecided(request)) return "it has not yet worked out whether the merge request can be merged";
  if (status !== "mergeable") return `the merge request ${OBSTACLES[status] ?? `has the status "${status}"`}`;
  // GitLab would answer with status 401, as it does for a wrong token.
  return request.user?.can_merge === false ? `you may not merge into ${request.target_branch}` : undefined;
}
