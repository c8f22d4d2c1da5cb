// The operations and fields of GitLab's REST API that Belay uses. Written by hand, and checked by reading GitLab's
// repository, at mixed versions. It was checked against neither a running GitLab nor the OpenAPI file.
// - Its source, from which the OpenAPI file is generated. Routes, in lib/api: merge_requests (and its helpers), issues,
//   discussions, notes, ci/pipelines and ci/jobs. Replies, in lib/api/entities: merge_request, merge_request_basic,
//   merge_request_reviewer, issue, issue_basic, note, discussion, member, commit, commit_status, ci/pipeline,
//   ci/pipeline_basic and ci/job_basic, and the paid edition's member and project. Values: Ci::HasStatus,
//   MergeRequestReviewerState and DetailedMergeStatusEnum.
// - doc/api: projects, project_members and merge_request_approvals. In versions that are years old: users, branches
//   and commits, for the routes of users, a branch, a commit and its statuses.
// Not checked: `GET /user`, which fields can be null, the values of `squash_option` other than `default_on`, and
// `requested_changes` as a merge status, which only third parties' notes confirm. Lists of values may be incomplete.

import type { Description, Schema } from "./description.ts";

const text: Schema = { type: "string" };
const integer: Schema = { type: "integer" };
const flag: Schema = { type: "boolean" };
const oneOf = (values: string): Schema => ({ type: "string", enum: values.split(" ") });
const orNull = (schema: Schema): Schema => ({ ...schema, type: [schema.type as string, "null"] });
const list = (items: Schema): Schema => ({ type: "array", items });
const object = (required: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema => ({
  type: "object",
  required: Object.keys(required),
  properties: { ...required, ...optional },
});

const user = object({ id: integer, username: text, state: text });
const access = orNull(object({ access_level: integer }));
const project = object(
  {
    id: integer,
    path_with_namespace: text,
    permissions: object({ project_access: access, group_access: access }),
    squash_option: oneOf("default_off default_on always never"),
  },
  { forked_from_project: object({ id: integer, path_with_namespace: text }), merge_trains_enabled: flag },
);
const issuable = {
  iid: integer,
  imported: flag,
  title: text,
  description: orNull(text),
  author: orNull(user),
  web_url: text,
};
const progress = oneOf(
  "created waiting_for_resource preparing pending running success failed canceling canceled skipped manual scheduled",
);
const pipeline = object({
  id: integer,
  project_id: integer,
  sha: text,
  ref: text,
  status: progress,
  web_url: text,
  yaml_errors: orNull(text),
});
const mergeStatus = oneOf(
  "mergeable unchecked checking preparing approvals_syncing ci_must_pass ci_still_running conflict " +
    "discussions_not_resolved draft_status need_rebase not_approved not_open requested_changes",
);
const listedRequest = {
  ...issuable,
  state: oneOf("opened closed locked merged"),
  draft: flag,
  sha: orNull(text),
  source_branch: text,
  target_branch: text,
  source_project_id: orNull(integer),
  target_project_id: integer,
  merge_commit_sha: orNull(text),
  squash_commit_sha: orNull(text),
  has_conflicts: flag,
  detailed_merge_status: mergeStatus,
};
const request = object(
  { ...listedRequest, merge_error: orNull(text), user: object({ can_merge: flag }) },
  { head_pipeline: orNull(pipeline) },
);
const commit = object({ id: text, parent_ids: list(text) });
const result = { id: integer, name: text, status: progress, allow_failure: flag };
const note = object(
  {
    id: integer,
    body: text,
    author: orNull(user),
    created_at: text,
    system: flag,
    imported: flag,
    internal: flag,
    confidential: flag,
    resolvable: flag,
  },
  { resolved: flag, position: object({ new_path: text, old_path: text }, { new_line: orNull(integer) }) },
);
const discussion = object({ id: text, individual_note: flag, notes: list(note) });

const one = (reply: Schema) => ({ replies: { 200: reply } });
const paged = (item: Schema, query: Record<string, Schema> = {}) => ({
  query: object({}, { page: integer, per_page: integer, ...query }),
  replies: { 200: list(item) },
});
const addNote = { body: object({ body: text }), replies: { 201: note } };

export const PROJECT_ROUTE = "/projects/{id}";
export const REQUEST_ROUTE = `${PROJECT_ROUTE}/merge_requests/{iid}`;

export const description: Description = {
  definitions: {},
  operations: {
    "GET /user": one(user),
    "GET /users": paged(user, { username: text }),
    [`GET ${PROJECT_ROUTE}`]: one(project),
    [`GET ${PROJECT_ROUTE}/members/all/{user}`]: one(
      object({ ...user.properties, access_level: integer }, { membership_state: oneOf("active awaiting") }),
    ),
    [`GET ${PROJECT_ROUTE}/repository/branches/{branch}`]: one(object({ name: text })),
    [`GET ${PROJECT_ROUTE}/repository/commits/{sha}`]: one(commit),
    [`GET ${PROJECT_ROUTE}/repository/commits/{sha}/statuses`]: paged(
      object({ ...result, target_url: orNull(text), description: orNull(text) }),
    ),
    [`GET ${PROJECT_ROUTE}/pipelines/{pipeline}/jobs`]: paged(
      object({ ...result, web_url: text }, { failure_reason: text }),
    ),
    [`GET ${PROJECT_ROUTE}/jobs/{job}/trace`]: one(text),
    [`GET ${PROJECT_ROUTE}/issues`]: paged(object(issuable), {
      state: oneOf("opened closed all"),
      order_by: oneOf("created_at updated_at"),
      sort: oneOf("asc desc"),
      search: text,
    }),
    [`GET ${PROJECT_ROUTE}/issues/{iid}`]: one(object(issuable)),
    [`GET ${PROJECT_ROUTE}/issues/{iid}/discussions`]: paged(discussion),
    [`GET ${PROJECT_ROUTE}/merge_requests`]: paged(object(listedRequest), {
      state: oneOf("opened closed locked merged all"),
      source_branch: text,
    }),
    [`POST ${PROJECT_ROUTE}/merge_requests`]: {
      body: object(
        { title: text, source_branch: text, target_branch: text },
        { target_project_id: integer, description: text },
      ),
      replies: { 201: request },
    },
    [`GET ${REQUEST_ROUTE}`]: one(request),
    [`PUT ${REQUEST_ROUTE}`]: {
      body: object({}, { title: text, description: text, target_branch: text }),
      ...one(request),
    },
    [`PUT ${REQUEST_ROUTE}/merge`]: { body: object({}, { sha: text, squash: flag }), ...one(request) },
    [`GET ${REQUEST_ROUTE}/commits`]: paged(commit),
    [`GET ${REQUEST_ROUTE}/approvals`]: one(
      object({ approved_by: list(object({ user })) }, { approvals_left: integer }),
    ),
    [`GET ${REQUEST_ROUTE}/reviewers`]: paged(
      object({ user, state: oneOf("unreviewed reviewed requested_changes approved unapproved review_started") }),
    ),
    [`GET ${REQUEST_ROUTE}/discussions`]: paged(discussion),
    [`POST ${REQUEST_ROUTE}/discussions/{discussion}/notes`]: addNote,
    [`POST ${REQUEST_ROUTE}/notes`]: addNote,
  },
};
