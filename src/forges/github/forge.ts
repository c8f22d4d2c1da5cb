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
import { readChecks } from "./checks.ts";
import { markReady, readReviewers } from "./graphql.ts";
import { mergePull } from "./merge.ts";
import { issuePath, pullPath, repositoryPath } from "./paths.ts";
import { readReviews, toComment } from "./reviews.ts";
import * as schemas from "./schemas.ts";

export class GitHub implements Forge {
  readonly #api: Api;
  readonly #signal: AbortSignal;
  /** The `writerKey` of each reviewer who could push when their review was last read. */
  readonly #writers = new Set<string>();

  constructor(api: Api, signal: AbortSignal) {
    this.#api = api;
    this.#signal = signal;
  }

  async user(): Promise<string> {
    return (await this.#api.get("user", schemas.user)).login;
  }

  async project(path: string): Promise<Project> {
    const { full_name, parent, permissions } = await this.#api.get(repositoryPath(path), schemas.repository);
    return { path: full_name, parent: parent?.full_name ?? null, canPush: permissions?.push ?? false };
  }

  async hasBranch(project: string, branch: string): Promise<boolean> {
    const path = `${repositoryPath(project)}/branches/${encodeURIComponent(branch)}`;
    // The old name of a renamed branch leads to the new one.
    return (await this.#api.find(path, schemas.branch))?.name === branch;
  }

  async canWrite(project: string, login: string): Promise<boolean> {
    // GitHub names a project's writers only to one of them, but anyone can tell its owner and those who have reviewed.
    if (isSame(ownerOf(project), login) || this.#writers.has(writerKey(project, login))) return true;
    const path = `${repositoryPath(project)}/collaborators/${encodeURIComponent(login)}/permission`;
    const found = await this.#api.find(path, schemas.permission);
    return found?.permission === "admin" || found?.permission === "write";
  }

  async issues(project: string, search: string, limit: number): Promise<IssueSummary[]> {
    const page = z.array(schemas.issue).transform((issues) => issues.filter((issue) => !issue.pull_request));
    if (!search.trim()) {
      const path = `${repositoryPath(project)}/issues?state=open&sort=updated&direction=desc`;
      return (await this.#api.list(path, page, limit)).map(toSummary);
    }
    const query = new URLSearchParams({ q: `repo:${project} is:issue is:open ${search}`, sort: "updated" });
    const results = z.object({ items: page }).transform(({ items }) => items);
    const found = await this.#api.list(`search/issues?${query}`, results, limit);
    // The words may name another project too.
    return found.filter((issue) => isSame(issue.repository_url.split("/").slice(-2).join("/"), project)).map(toSummary);
  }

  async issue(reference: Reference): Promise<Issue> {
    const issue = await this.#api.get(issuePath(reference), schemas.issue);
    if (issue.pull_request)
      throw this.#api.refusal(`#${reference.number} is a pull request`, "give the number of an issue.");
    const comments = await this.#api.list(`${issuePath(reference)}/comments`, z.array(schemas.comment));
    return { ...toSummary(issue), text: issue.body, comments: comments.map((each) => toComment("comment", each)) };
  }

  async findRequest(project: string, head: Head): Promise<Reference | undefined> {
    const query = new URLSearchParams({ state: "open", head: labelOf(head) });
    const pulls = await this.#api.list(`${repositoryPath(project)}/pulls?${query}`, z.array(schemas.listedPull));
    const found = pulls.find(({ head: { ref, repo } }) => ref === head.branch && isSame(repo?.full_name, head.project));
    return found && { project, number: found.number };
  }

  async openRequest(project: string, { head, base, title, body, ready }: Draft): Promise<Reference> {
    // An organisation can own both a project and its fork, and then the label is not enough.
    const isSibling = isSame(ownerOf(head.project), ownerOf(project)) && !isSame(head.project, project);
    const pull = { head: labelOf(head), head_repo: isSibling ? head.project : undefined, base, title, body };
    const path = `${repositoryPath(project)}/pulls`;
    const { number } = await this.#api.write("POST", path, { ...pull, draft: !ready }, schemas.listedPull);
    return { project, number };
  }

  async request(request: Reference): Promise<Request> {
    const pull = await this.#api.get(pullPath(request), schemas.pull);
    return {
      url: pull.html_url,
      state: stateOf(pull),
      head: pull.head.sha,
      title: pull.title,
      body: pull.body,
      base: pull.base.ref,
      // Before the merge, this is the commit of a trial merge.
      mergeCommit: pull.merged ? (pull.merge_commit_sha ?? null) : null,
      mayConflict: pull.mergeable !== true,
    };
  }

  async edit(request: Reference, { ready, title, body, base }: Edit): Promise<void> {
    if ((title ?? body ?? base) !== undefined) await this.#api.write("PATCH", pullPath(request), { title, body, base });
    if (!ready) return;
    const pull = await this.#api.get(pullPath(request), schemas.pull);
    if (pull.draft) await markReady(this.#api, pull.node_id);
  }

  /** GitHub lists no more than 250. */
  commits(request: Reference): Promise<string[]> {
    return this.#api.list(`${pullPath(request)}/commits`, schemas.commits);
  }

  checks({ project }: Reference, head: string): Promise<Check[]> {
    return readChecks(this.#api, project, head);
  }

  /** `gh` follows the redirect to where logs are stored, and does not take the token there. */
  log({ project }: Reference, job: string): Promise<string | null> {
    return this.#api.findText(`${repositoryPath(project)}/actions/jobs/${encodeURIComponent(job)}/logs`);
  }

  async reviews(request: Reference): Promise<Reviews> {
    const reviews = await readReviews(this.#api, request);
    // Asked second, so that it covers every review that was just read.
    for (const [login, canPush] of await readReviewers(this.#api, request)) {
      if (canPush) this.#writers.add(writerKey(request.project, login));
      else this.#writers.delete(writerKey(request.project, login));
    }
    return reviews;
  }

  async reply(request: Reference, { thread }: Comment, text: string): Promise<void> {
    const path = thread
      ? `${pullPath(request)}/comments/${encodeURIComponent(thread)}/replies`
      : `${issuePath(request)}/comments`;
    await this.#api.write("POST", path, { body: text });
  }

  merge(request: Reference, options: { head: string; squash: boolean }): Promise<void> {
    return mergePull(this.#api, request, { ...options, signal: this.#signal });
  }
}

function toSummary({ number, title, user, html_url }: z.infer<typeof schemas.issue>): IssueSummary {
  return { number, title, author: user, url: html_url };
}

function stateOf({ merged, state, draft }: z.infer<typeof schemas.pull>): Request["state"] {
  if (merged) return "merged";
  return state === "open" && draft ? "draft" : state;
}

function labelOf({ project, branch }: Head): string {
  return `${ownerOf(project)}:${branch}`;
}

function writerKey(project: string, login: string): string {
  return `${project} ${login}`.toLowerCase();
}

function ownerOf(project: string): string {
  return project.split("/")[0] ?? "";
}

/** GitHub ignores the case of names. */
function isSame(name: string | undefined, other: string): boolean {
  return name?.toLowerCase() === other.toLowerCase();
}
