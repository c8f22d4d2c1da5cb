import * as z from "zod";
import type { IssueSummary } from "../../model/pull-request.ts";
import type { Api } from "../api.ts";
import type {
  Check,
  Comment,
  Draft,
  Edit,
  Forge,
  Head,
  Issue,
  Project,
  Reference,
  Request,
  Reviews,
} from "../forge.ts";
import { readChecks, readLog } from "./checks.ts";
import { isUndecided, mergeRequest } from "./merge.ts";
import { projectPath, requestPath } from "./paths.ts";
import { authorOf, commentsIn, readReviews } from "./reviews.ts";
import * as schemas from "./schemas.ts";
import { escapeQuickActions, titleFor, unescapeQuickActions, withoutDraftPrefix } from "./text.ts";

/** The lowest access level that can push. */
const DEVELOPER = 30;

export class GitLab implements Forge {
  readonly #api: Api;
  readonly #signal: AbortSignal;

  constructor(api: Api, signal: AbortSignal) {
    this.#api = api;
    this.#signal = signal;
  }

  async user(): Promise<string> {
    return (await this.#api.get("user", schemas.user)).username;
  }

  async project(path: string): Promise<Project> {
    const project = await this.#api.get(projectPath(path), schemas.project);
    const grants = [project.permissions?.project_access, project.permissions?.group_access];
    // These leave out what the user has through a group that the project is shared with.
    const canPush =
      grants.some((grant) => grant && grant.access_level >= DEVELOPER) ||
      (await this.#isWriter(path, (await this.#api.get("user", schemas.user)).id));
    return {
      path: project.path_with_namespace,
      parent: project.forked_from_project?.path_with_namespace ?? null,
      canPush,
    };
  }

  async hasBranch(project: string, branch: string): Promise<boolean> {
    const path = `${projectPath(project)}/repository/branches/${encodeURIComponent(branch)}`;
    return (await this.#api.find(path, schemas.branch)) !== undefined;
  }

  async canWrite(project: string, login: string): Promise<boolean> {
    const users = await this.#api.find(`users?username=${encodeURIComponent(login)}`, z.array(schemas.user));
    const user = users?.find(({ username }) => username.toLowerCase() === login.toLowerCase());
    return user !== undefined && this.#isWriter(project, user.id);
  }

  async issues(project: string, search: string, limit: number): Promise<IssueSummary[]> {
    const query = new URLSearchParams({ state: "opened", order_by: "updated_at", sort: "desc" });
    if (search.trim()) query.set("search", search);
    const issues = await this.#api.list(`${projectPath(project)}/issues?${query}`, z.array(schemas.issue), limit);
    return issues.map(toSummary);
  }

  /** Merge requests are numbered apart from issues, so a number here is never one of theirs. */
  async issue({ project, number }: Reference): Promise<Issue> {
    const path = `${projectPath(project)}/issues/${number}`;
    const issue = await this.#api.get(path, schemas.issue);
    const discussions = await this.#api.list(`${path}/discussions`, z.array(schemas.discussion));
    return { ...toSummary(issue), text: issue.description, comments: commentsIn(discussions, issue.web_url) };
  }

  async findRequest(project: string, head: Head): Promise<Reference | undefined> {
    const query = new URLSearchParams({ state: "opened", source_branch: head.branch });
    const open = await this.#api.list(
      `${projectPath(project)}/merge_requests?${query}`,
      z.array(schemas.listedRequest),
    );
    if (open.length === 0) return undefined;
    const source = await this.#idOf(head.project);
    const found = open.find(({ source_project_id }) => source_project_id === source);
    return found && { project, number: found.iid };
  }

  /** It is asked of the project that has the branch, and belongs to the target. */
  async openRequest(project: string, { head, base, title, body, ready }: Draft): Promise<Reference> {
    const request = {
      source_branch: head.branch,
      target_branch: base,
      target_project_id: await this.#idOf(project),
      title: titleFor(title, !ready),
      description: escapeQuickActions(body),
    };
    const path = `${projectPath(head.project)}/merge_requests`;
    return { project, number: (await this.#api.write("POST", path, request, schemas.listedRequest)).iid };
  }

  async request(reference: Reference): Promise<Request> {
    const request = await this.#api.get(requestPath(reference), schemas.request);
    // A fast-forward makes no merge commit, and without a squash no commit at all.
    const mergeCommit = request.merge_commit_sha || request.squash_commit_sha || request.sha;
    return {
      url: request.web_url,
      state: stateOf(request),
      head: request.sha,
      title: withoutDraftPrefix(request.title),
      body: unescapeQuickActions(request.description),
      base: request.target_branch,
      mergeCommit: request.state === "merged" ? mergeCommit : null,
      mayConflict: request.has_conflicts || isUndecided(request),
    };
  }

  async edit(reference: Reference, { ready, title, body, base }: Edit): Promise<void> {
    const path = requestPath(reference);
    const changes: Record<string, string> = {};
    if (ready || title !== undefined) {
      const current = await this.#api.get(path, schemas.request);
      changes.title = titleFor(title ?? current.title, current.draft && !ready);
    }
    if (body !== undefined) changes.description = escapeQuickActions(body);
    if (base !== undefined) changes.target_branch = base;
    if (Object.keys(changes).length > 0) await this.#api.write("PUT", path, changes);
  }

  /** GitLab lists the newest first. */
  async commits(request: Reference): Promise<string[]> {
    return (await this.#api.list(`${requestPath(request)}/commits`, schemas.commits)).reverse();
  }

  checks(request: Reference, head: string): Promise<Check[]> {
    return readChecks(this.#api, request, head);
  }

  log(_request: Reference, job: string): Promise<string | null> {
    return readLog(this.#api, job);
  }

  reviews(request: Reference): Promise<Reviews> {
    return readReviews(this.#api, request);
  }

  async reply(request: Reference, { thread }: Comment, text: string): Promise<void> {
    const notes = thread ? `discussions/${encodeURIComponent(thread)}/notes` : "notes";
    await this.#api.write("POST", `${requestPath(request)}/${notes}`, { body: escapeQuickActions(text) });
  }

  merge(request: Reference, options: { head: string; squash: boolean }): Promise<void> {
    return mergeRequest(this.#api, request, { ...options, signal: this.#signal });
  }

  async #idOf(project: string): Promise<number> {
    return (await this.#api.get(projectPath(project), schemas.project)).id;
  }

  /** `members/all` includes those who have access through a group. */
  async #isWriter(project: string, user: number): Promise<boolean> {
    const member = await this.#api.find(`${projectPath(project)}/members/all/${user}`, schemas.member);
    return member?.state === "active" && member.membership_state === "active" && member.access_level >= DEVELOPER;
  }
}

function toSummary(issue: z.infer<typeof schemas.issue>): IssueSummary {
  return { number: issue.iid, title: issue.title, author: authorOf(issue), url: issue.web_url };
}

function stateOf({ state, draft }: z.infer<typeof schemas.request>): Request["state"] {
  if (state === "merged" || state === "closed") return state;
  return draft ? "draft" : "open";
}
