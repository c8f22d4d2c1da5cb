// The parts of Gitea's and Forgejo's replies that Belay reads.

import * as z from "zod";
import { optionalText } from "../api.ts";

/** Go writes an empty list as null. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const flag = z
  .boolean()
  .nullish()
  .transform((value) => value ?? false);

export const user = z.object({ login: z.string() });

/** Gitea reserves this name for deleted accounts. */
const author = user.nullish().transform((account) => account?.login ?? "Ghost");

export const repository = z.object({
  full_name: z.string(),
  parent: z.object({ full_name: z.string() }).nullish(),
  permissions: z.object({ push: flag }).nullish(),
  default_merge_style: optionalText,
  allow_merge_commits: flag,
  allow_squash_merge: flag,
  allow_rebase: flag,
  allow_rebase_explicit: flag,
  allow_fast_forward_only_merge: flag,
});
export type Repository = z.infer<typeof repository>;

export const branch = z.object({ required_approvals: z.number().nullish() });
export const permission = z.object({ permission: z.string() });
export const organizationRights = z.object({ is_owner: flag });
export const team = z.object({ id: z.number(), units_map: z.record(z.string(), z.string()).nullish() });

export const comment = z.object({
  id: z.number(),
  user: author,
  /** Set on what was imported from another forge. `user` is then whoever imported it. */
  original_author: optionalText,
  body: optionalText,
  html_url: optionalText,
  created_at: z.string(),
});
export type PlainComment = z.infer<typeof comment>;

export const issue = comment.extend({
  number: z.number(),
  title: z.string(),
  updated_at: z.string(),
  pull_request: z.object({}).nullish(),
});

export const lineComment = comment.extend({
  path: z.string(),
  /** The line on the new side, or else 0. */
  position: z.number(),
  /** The same for the old side. */
  original_position: z.number(),
  diff_hunk: optionalText,
  resolver: z.object({}).nullish(),
});

export const review = z.object({
  id: z.number(),
  user: author,
  state: z.string(),
  body: optionalText,
  html_url: optionalText,
  submitted_at: z.string(),
  comments_count: z.number(),
  /** The project's rules count it. */
  official: flag,
  dismissed: flag,
});
export type Review = z.infer<typeof review>;

export const pull = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: optionalText,
  state: z.string(),
  draft: flag,
  merged: flag,
  mergeable: flag,
  merge_commit_sha: optionalText,
  base: z.object({ ref: z.string() }),
  /** `label` keeps the branch's name after the branch is deleted. */
  head: z.object({ label: z.string(), sha: optionalText, repo: z.object({ full_name: z.string() }).nullish() }),
});
export type Pull = z.infer<typeof pull>;

export const commit = z.object({ sha: z.string() });
const ref = z.object({ ref: z.string(), object: commit });
/** A single match may come without a list around it. */
export const refs = z.union([listOf(ref), ref.transform((only) => [only])]);

const status = z.object({
  context: z.string(),
  status: z.string(),
  target_url: optionalText,
  description: optionalText,
});
export const statuses = z.object({ statuses: listOf(status) }).transform((combined) => combined.statuses);

const linked = z.object({ id: z.number(), html_url: optionalText });
export const runs = z.object({ workflow_runs: listOf(linked) }).transform((page) => page.workflow_runs);
export const jobs = z.object({ jobs: listOf(linked) }).transform((page) => page.jobs);
