// The model's things as GitHub gives them. The description supplies the required fields that Belay does not read.

import { nodeIdOf } from "./github-graphql.ts";
import { FORK, type Issue, type Model, type Note, type Request, type Result, timeOf } from "./model.ts";
import { PROJECT } from "./rig.ts";

const CONCLUSIONS = { pending: null, passed: "success", failed: "failure" };

export function githubShapes(model: Model) {
  const { url, issueUrl, requestUrl } = model.dialect;
  const user = (login: string | null) => login && { login };
  const urlOf = (issue: Issue) => ("head" in issue ? requestUrl(issue as Request) : issueUrl(issue));
  const written = (issue: Issue, { id, author, text }: Note) => ({
    id,
    user: user(author),
    body: text,
    html_url: `${urlOf(issue)}#${id}`,
  });
  const comment = (issue: Issue, note: Note) => ({ ...written(issue, note), created_at: timeOf(note.id) });

  const repository = (project: string) => ({
    full_name: project,
    parent: project === FORK ? { full_name: PROJECT } : undefined,
    permissions: { push: model.roleOf(project, "user") !== "read", pull: true },
    allow_merge_commit: model.methods.includes("merge"),
    allow_squash_merge: model.methods.includes("squash"),
    allow_rebase_merge: false,
  });

  const issue = (each: Issue) => ({
    number: each.number,
    title: each.title,
    body: each.body || undefined,
    user: user(each.author),
    html_url: urlOf(each),
    repository_url: `https://api.github.com/repos/${each.project}`,
    pull_request: "head" in each ? {} : undefined,
  });

  const listedPull = (request: Request) => ({
    number: request.number,
    node_id: nodeIdOf(request),
    html_url: requestUrl(request),
    title: request.title,
    body: request.body || null,
    state: request.state === "open" ? "open" : "closed",
    draft: request.draft,
    head: { sha: request.sha, ref: request.head.branch, repo: { full_name: request.head.project } },
    base: { ref: request.base },
    // Until the merge it names a trial merge, which is in no branch.
    merge_commit_sha: request.mergeCommit ?? "f".repeat(40),
  });

  function mergeableState(request: Request): string {
    if (request.state !== "open") return "unknown";
    if (!model.mergedTree(request)) return "dirty";
    if (model.lacksApproval(request)) return "blocked";
    return model.resultsOf(request.sha).every(({ status }) => status === "passed") ? "clean" : "unstable";
  }

  function pull(request: Request) {
    const state = mergeableState(request);
    const mergeable = state === "unknown" ? null : state !== "dirty";
    return { ...listedPull(request), merged: request.state === "merged", mergeable, mergeable_state: state };
  }

  /** A comment on a line is part of a review, which here has the comment's own id and no text. */
  function review(request: Request, note: Note) {
    const verdict = { approved: "APPROVED", "changes-requested": "CHANGES_REQUESTED" }[note.verdict] ?? "COMMENTED";
    const state = note.hidden ? { state: "PENDING" } : { state: verdict, submitted_at: timeOf(note.id) };
    return { ...written(request, note), ...state, body: note.place ? "" : note.text };
  }

  const lineComment = (request: Request, note: Note) => ({
    ...comment(request, note),
    ...note.place,
    node_id: `PRRC_${note.id}`,
    pull_request_review_id: note.id,
    in_reply_to_id: note.replyTo,
    diff_hunk: `@@ -0,0 +1,${note.place.line} @@`,
  });

  const checkRun = ({ id, name, status, run }: Result) => ({
    id,
    name,
    status: status === "pending" ? "in_progress" : "completed",
    conclusion: CONCLUSIONS[status],
    details_url: `${url}/${PROJECT}/actions/runs/1/job/${id}`,
    app: { slug: "github-actions" },
    check_suite: { id: run?.id ?? 1 },
  });

  const status = ({ id, name, status }: Result) => ({ id, context: name, state: CONCLUSIONS[status] ?? "pending" });

  return { repository, issue, comment, listedPull, pull, review, lineComment, checkRun, status };
}
