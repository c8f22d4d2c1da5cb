// The parts of GitHub's REST replies that Belay reads.

import * as z from "zod";
import { optionalText } from "../api.ts";

export const user = z.object({ login: z.string() });
/** GitHub's pages call a deleted account "ghost". */
export const author = user.nullish().transform((account) => account?.login ?? "ghost");

const named = z.object({ full_name: z.string() });
export const repository = named.extend({
  parent: named.nullish(),
  permissions: z.object({ push: z.boolean() }).optional(),
  // Not every token is shown these.
  allow_merge_commit: z.boolean().default(true),
  allow_squash_merge: z.boolean().default(true),
  allow_rebase_merge: z.boolean().default(true),
});
export const branch = z.object({ name: z.string() });
export const permission = z.object({ permission: z.string() });
export const rules = z.array(
  z.object({
    type: z.string(),
    parameters: z.object({ allowed_merge_methods: z.array(z.string()).optional() }).optional(),
  }),
);

export const issue = z.object({
  number: z.number(),
  title: z.string(),
  body: optionalText,
  user: author,
  html_url: z.string(),
  repository_url: z.string(),
  pull_request: z.object({}).nullish(),
});

export const listedPull = z.object({
  number: z.number(),
  /** `repo` is null once the fork is deleted. */
  head: z.object({ sha: z.string(), ref: z.string(), repo: named.nullish() }),
});
export const pull = listedPull.extend({
  node_id: z.string(),
  html_url: z.string(),
  title: z.string(),
  body: optionalText,
  state: z.enum(["open", "closed"]),
  draft: z.boolean().default(false),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  mergeable: z.boolean().nullable(),
  mergeable_state: z.string(),
  base: z.object({ ref: z.string() }),
});
export const commits = z.array(z.object({ sha: z.string() }).transform(({ sha }) => sha));

const written = z.object({ id: z.number(), user: author, body: optionalText, html_url: z.string() });
export const comment = written.extend({ created_at: z.string() });
export const review = written.extend({ state: z.string(), submitted_at: optionalText });
export const reviewComment = comment.extend({
  node_id: z.string(),
  pull_request_review_id: z.number().nullish(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  diff_hunk: optionalText,
});

export const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullish(),
  details_url: z.string().nullish(),
  output: z.object({ title: optionalText, summary: optionalText }),
  app: z.object({ slug: optionalText }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
});
export const checkRuns = z.object({ check_runs: z.array(checkRun) }).transform((page) => page.check_runs);
export const workflowRuns = z
  .object({
    workflow_runs: z.array(
      z.object({ check_suite_id: z.number().optional(), workflow_id: z.number(), event: z.string() }),
    ),
  })
  .transform((page) => page.workflow_runs);
export const statuses = z
  .object({
    statuses: z.array(
      z.object({ context: z.string(), state: z.string(), description: optionalText, target_url: optionalText }),
    ),
  })
  .transform((page) => page.statuses);
