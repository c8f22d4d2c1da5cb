// The model's things as GitLab gives them.

import { FORK, type Issue, type Model, type Note, PEOPLE, type Request, type Result, timeOf } from "./model.ts";
import { type Person, PROJECT } from "./rig.ts";

/** A stranger is a Reporter: a member, who cannot push. */
export const ACCESS_LEVELS = { read: 20, write: 30, admin: 50 };
const PROGRESS = { pending: "running", passed: "success", failed: "failed" };

export function gitlabShapes(model: Model) {
  const { url, issueUrl, requestUrl } = model.dialect;
  /** By id. `sha` is the commit that it ran on, and `of` is the commit of the request. */
  const pipelines = new Map<number, { project: string; sha: string; ref: string; of: string }>();
  const idOf = (project: string) => model.projects.indexOf(project) + 1;
  const user = (name: Person | null) => name && { id: PEOPLE.indexOf(name) + 1, username: name, state: "active" };
  const jobsOf = (sha: string) => model.resultsOf(sha).filter(({ log }) => log !== undefined);

  const project = (path: string) => ({
    id: idOf(path),
    path_with_namespace: path,
    forked_from_project: path === FORK ? { id: idOf(PROJECT), path_with_namespace: PROJECT } : undefined,
    permissions: { project_access: { access_level: ACCESS_LEVELS[model.roleOf(path, "user")] } },
    squash_option: model.methods.length > 1 ? "default_off" : { merge: "never", squash: "always" }[model.methods[0]],
    merge_trains_enabled: model.hasQueue,
  });

  const issue = (each: Issue) => ({
    iid: each.number,
    title: each.title,
    description: each.body || null,
    author: user(each.author),
    imported: each.imported,
    web_url: issueUrl(each),
  });

  function mergeStatus(request: Request): string {
    if (request.state !== "open") return "not_open";
    if (request.draft) return "draft_status";
    if (model.verdicts(request).some(({ verdict }) => verdict === "changes-requested")) return "requested_changes";
    if (model.lacksApproval(request)) return "not_approved";
    return model.mergedTree(request) ? "mergeable" : "conflict";
  }

  const listedRequest = (request: Request) => ({
    ...issue(request),
    web_url: requestUrl(request),
    title: `${request.draft ? "Draft: " : ""}${request.title}`,
    state: request.state === "open" ? "opened" : request.state,
    draft: request.draft,
    sha: request.sha,
    source_branch: request.head.branch,
    target_branch: request.base,
    source_project_id: idOf(request.head.project),
    target_project_id: idOf(request.project),
    // A squash here is followed by a fast-forward.
    [request.squashed ? "squash_commit_sha" : "merge_commit_sha"]: request.mergeCommit,
    has_conflicts: request.state === "open" && !model.mergedTree(request),
    detailed_merge_status: mergeStatus(request),
  });

  /** A fork's pipeline runs in the fork, and any other on merged results. It stays until a later commit has one. */
  function headPipeline(request: Request) {
    const of = request.commits.findLast((sha) => jobsOf(sha).length > 0);
    if (!of) return null;
    const { id } = model.results.find(({ sha, log }) => sha === of && log !== undefined);
    if (!pipelines.has(id)) {
      const tested = { ...request, sha: of };
      const isMerged = request.head.project === request.project && model.mergedTree(tested);
      const ref = `refs/merge-requests/${request.number}/${isMerged ? "merge" : "head"}`;
      pipelines.set(id, { project: request.head.project, sha: isMerged ? model.mergeCommit(tested) : of, ref, of });
    }
    const { project, sha, ref } = pipelines.get(id);
    const statuses = jobsOf(of).flatMap(({ status, optional }) => (optional && status === "failed" ? [] : status));
    const status = PROGRESS[["pending", "failed"].find((each) => statuses.some((other) => other === each)) ?? "passed"];
    return { id, project_id: idOf(project), sha, ref, status, web_url: `${url}/${project}/-/pipelines/${id}` };
  }

  const request = (each: Request) => ({
    ...listedRequest(each),
    head_pipeline: headPipeline(each),
    user: { can_merge: model.roleOf(each.project, "user") !== "read" },
  });

  const note = ({ id, author, text, place, resolved = false, hidden = false, imported }: Note) => ({
    id,
    body: text,
    author: user(author),
    imported,
    created_at: timeOf(id),
    internal: hidden,
    confidential: hidden,
    resolvable: Boolean(place),
    resolved: place && resolved,
    position: place && { new_path: place.path, old_path: place.path, new_line: place.line },
  });

  /** The first is one of GitLab's own notes. */
  function discussions({ notes }: Issue) {
    const own = { ...note({ id: 1, author: "colleague", text: "changed the description" }), system: true };
    const threads = notes
      .filter(({ text, replyTo }) => text && !replyTo)
      .map((first) => notes.filter(({ id, replyTo }) => (replyTo ?? id) === first.id).map(note));
    return [[own], ...threads].map((thread) => ({
      id: `thread${thread[0].id}`,
      individual_note: thread.length === 1 && !thread[0].position,
      notes: thread,
    }));
  }

  const result = ({ id, name, status, optional = false }: Result) => ({
    id,
    name,
    status: PROGRESS[status],
    allow_failure: optional,
  });

  return { pipelines, jobsOf, user, project, issue, mergeStatus, listedRequest, request, note, discussions, result };
}
