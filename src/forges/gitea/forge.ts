import type * as z from "zod";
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
import { type Connection, encodePath, issuePath, pullPath, repoPath } from "./connection.ts";
import { merge } from "./merge.ts";
import { authorOf, readComments, readReviews, reply } from "./reviews.ts";
import * as schemas from "./schemas.ts";
import { canWrite } from "./writers.ts";

/** Gitea's default marks of a draft. */
const DRAFT_PREFIX = /^(?:(?:WIP:|\[WIP\])\s*)+/i;
/** Gitea lists issues only by age, so this many of the newest are read and sorted here. Forgejo sorts them itself. */
const ISSUES_TO_SORT = 200;

export class Gitea implements Forge {
  readonly #connection: Connection;
  readonly #api: Api;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#api = connection.api;
  }

  async user(): Promise<string> {
    return (await this.#api.get("/user", schemas.user)).login;
  }

  async project(path: string): Promise<Project> {
    const { full_name, parent, permissions } = await this.#api.get(repoPath(path), schemas.repository);
    return { path: full_name, parent: parent?.full_name ?? null, canPush: permissions?.push ?? false };
  }

  async hasBranch(project: string, branch: string): Promise<boolean> {
    return Boolean(await this.#api.find(`${repoPath(project)}/branches/${encodePath(branch)}`, schemas.branch));
  }

  canWrite(project: string, login: string): Promise<boolean> {
    return canWrite(this.#connection, project, login);
  }

  async issues(project: string, search: string, limit: number): Promise<IssueSummary[]> {
    const query = new URLSearchParams({ type: "issues", state: "open", sort: "recentupdate", q: search });
    const path = `${repoPath(project)}/issues?${query}`;
    const issues = await this.#api.list(path, schemas.listOf(schemas.issue), Math.max(limit, ISSUES_TO_SORT));
    issues.sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
    return issues.slice(0, limit).map(summarize);
  }

  async issue(reference: Reference): Promise<Issue> {
    const issue = await this.#api.get(issuePath(reference), schemas.issue);
    if (issue.pull_request)
      throw this.#api.refusal(`#${issue.number} is a pull request`, "give the number of an issue.");
    return { ...summarize(issue), text: issue.body, comments: await readComments(this.#connection, reference) };
  }

  /** Gitea can look one up by its branch only if it is also told the base. */
  async findRequest(project: string, head: Head): Promise<Reference | undefined> {
    const pulls = await this.#api.list(`${repoPath(project)}/pulls?state=open`, schemas.listOf(schemas.pull));
    const found = pulls.find(
      ({ head: { label, repo } }) => label === head.branch && repo && isSameProject(repo.full_name, head.project),
    );
    return found && { project, number: found.number };
  }

  async openRequest(project: string, { head, base, title, body, ready }: Draft): Promise<Reference> {
    const from = isSameProject(head.project, project) ? head.branch : `${head.project.split("/", 1)[0]}:${head.branch}`;
    const fields = { head: from, base, title: marked(title, !ready), body };
    const { number } = await this.#api.write("POST", `${repoPath(project)}/pulls`, fields, schemas.pull);
    return { project, number };
  }

  async request(request: Reference): Promise<Request> {
    const pull = await this.#api.get(pullPath(request), schemas.pull);
    const isOpen = pull.state === "open";
    const openState = isDraft(pull) ? "draft" : "open";
    const endState = pull.merged ? "merged" : "closed";
    return {
      url: pull.html_url,
      state: isOpen ? openState : endState,
      head: isOpen ? pull.head.sha : ((await this.#lastHead(request)) ?? pull.head.sha),
      title: marked(pull.title, false),
      body: pull.body,
      base: pull.base.ref,
      mergeCommit: (pull.merged && pull.merge_commit_sha) || null,
      // A draft is never mergeable, and nor is a request that is still being checked.
      mayConflict: !pull.mergeable,
    };
  }

  async edit(request: Reference, { title, body, base, ready }: Edit): Promise<void> {
    const pull = await this.#api.get(pullPath(request), schemas.pull);
    const newTitle = title !== undefined || ready ? marked(title ?? pull.title, !ready && isDraft(pull)) : undefined;
    await this.#api.write("PATCH", pullPath(request), { title: newTitle, body, base });
  }

  async commits(request: Reference): Promise<string[]> {
    const path = `${pullPath(request)}/commits?verification=false&files=false`;
    return (await this.#api.list(path, schemas.listOf(schemas.commit))).map(({ sha }) => sha).reverse();
  }

  checks({ project }: Reference, head: string): Promise<Check[]> {
    return readChecks(this.#connection, project, head);
  }

  log({ project }: Reference, job: string): Promise<string | null> {
    return readLog(this.#connection, project, job);
  }

  reviews(request: Reference): Promise<Reviews> {
    return readReviews(this.#connection, request);
  }

  reply(request: Reference, to: Comment, text: string): Promise<void> {
    return reply(this.#connection, request, to, text);
  }

  merge(request: Reference, options: { head: string; squash: boolean }): Promise<void> {
    return merge(this.#connection, request, options);
  }

  /** The head that the API gives follows the branch even after a merge. The request's own ref stays where it ended. */
  async #lastHead({ project, number }: Reference): Promise<string | undefined> {
    const refs = await this.#api.find(`${repoPath(project)}/git/refs/pull/${number}/head`, schemas.refs);
    return refs?.find(({ ref }) => ref === `refs/pull/${number}/head`)?.object.sha;
  }
}

function summarize(issue: z.infer<typeof schemas.issue>): IssueSummary {
  return { number: issue.number, title: issue.title, author: authorOf(issue), url: issue.html_url };
}

function isSameProject(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

/** Older versions have no `draft`. */
function isDraft({ draft, title }: schemas.Pull): boolean {
  return draft || DRAFT_PREFIX.test(title);
}

function marked(title: string, asDraft: boolean): string {
  return `${asDraft ? "WIP: " : ""}${title.replace(DRAFT_PREFIX, "")}`;
}
