// The parts of GitLab's REST replies that Belay reads.

import * as z from "zod";
import { optionalText } from "../api.ts";

export const user = z.object({ id: z.number(), username: z.string() });
/** GitLab gives what a deleted account wrote to "ghost", but not in every reply. */
const author = z
  .object({ username: z.string() })
  .nullish()
  .transform((account) => account?.username ?? "ghost");

const access = z.object({ access_level: z.number() });
export const member = access.extend({ state: z.string(), membership_state: z.string().default("active") });
export const project = z.object({
  id: z.number(),
  path_with_namespace: z.string(),
  forked_from_project: z.object({ path_with_namespace: z.string() }).nullish(),
  permissions: z.object({ project_access: access.nullish(), group_access: access.nullish() }).nullish(),
  squash_option: optionalText,
  merge_trains_enabled: z.boolean().nullish(),
});
export const branch = z.object({ name: z.string() });

export const issue = z.object({
  iid: z.number(),
  title: z.string(),
  description: optionalText,
  author,
  imported: z.boolean().nullish(),
  web_url: z.string(),
});

export const pipeline = z.object({
  id: z.number(),
  project_id: z.number(),
  sha: z.string(),
  ref: optionalText,
  status: z.string(),
  web_url: z.string(),
  yaml_errors: optionalText,
});
/** `source_project_id` is null once the fork is deleted. */
export const listedRequest = z.object({ iid: z.number(), source_project_id: z.number().nullable() });
export const request = listedRequest.extend({
  target_project_id: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: optionalText,
  /** `locked` is while it is being merged. */
  state: z.enum(["opened", "locked", "merged", "closed"]),
  draft: z.boolean(),
  sha: optionalText,
  target_branch: z.string(),
  merge_commit_sha: optionalText,
  squash_commit_sha: optionalText,
  merge_error: optionalText,
  has_conflicts: z.boolean(),
  detailed_merge_status: z.string(),
  head_pipeline: pipeline.nullish(),
  user: z.object({ can_merge: z.boolean() }).nullish(),
});
export const commits = z.array(z.object({ id: z.string() }).transform(({ id }) => id));
export const parents = z.object({ parent_ids: z.array(z.string()) }).transform((commit) => commit.parent_ids);

const result = z.object({ id: z.number(), name: z.string(), status: z.string(), allow_failure: z.boolean().nullish() });
export const job = result.extend({ web_url: z.string(), failure_reason: optionalText });
export const status = result.extend({ target_url: optionalText, description: optionalText });

export const note = z.object({
  id: z.number(),
  body: optionalText,
  author,
  imported: z.boolean().nullish(),
  created_at: z.string(),
  system: z.boolean(),
  internal: z.boolean().nullish(),
  /** The older name of `internal`. */
  confidential: z.boolean().nullish(),
  resolved: z.boolean().nullish(),
  position: z.object({ new_path: optionalText, old_path: optionalText, new_line: z.number().nullish() }).nullish(),
});
export const discussion = z.object({ id: z.string(), individual_note: z.boolean(), notes: z.array(note) });
export const approvals = z.object({
  approved_by: z.array(z.object({ user: author })),
  /** Only the editions that can require approvals give it. */
  approvals_left: z.number().nullish(),
});
export const reviewers = z.array(z.object({ user: author, state: z.string() }));
