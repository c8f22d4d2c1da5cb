// What the stand-ins for GitHub and GitLab know. Each gives it the shape of its own API.

import { Repositories } from "./repositories.ts";
import { type Person, PROJECT, type RigOptions } from "./rig.ts";

export const FORK = "user/shop";
export const PEOPLE: Person[] = ["user", "colleague", "stranger"];
const CLOSING =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:acme\/shop#|#|\S+\/acme\/shop\/(?:-\/)?issues\/)(\d+)/gi;

export interface Note {
  id: number;
  /** Null once the account is deleted. */
  author: Person | null;
  text: string;
  /** The id of the first note of its thread, if it is a reply. */
  replyTo?: number;
  place?: { path: string; line: number };
  verdict?: "approved" | "changes-requested";
  resolved?: boolean;
  /** Not for everyone: on GitHub a review that is not submitted, and on GitLab an internal note. */
  hidden?: boolean;
  /** In GitHub's GraphQL, it is by an app that can push and has the same name as `author`. */
  isApp?: boolean;
  /** On GitLab, it came from another forge, and `author` need not have written it. */
  imported?: boolean;
}

export interface Issue {
  project: string;
  number: number;
  author: Person | null;
  title: string;
  body: string;
  state: "open" | "closed" | "merged";
  notes: Note[];
  /** As for a note. */
  imported?: boolean;
}

export interface Request extends Issue {
  draft: boolean;
  base: string;
  head: { project: string; branch: string };
  sha: string;
  /** Oldest first. */
  commits: string[];
  mergeCommit?: string;
  squashed?: boolean;
}

export interface Result {
  id: number;
  sha: string;
  name: string;
  status: "pending" | "passed" | "failed";
  /** Only a job of the forge's own CI has one. */
  log?: string;
  /** On GitLab, the job may fail. */
  optional?: boolean;
  /** On GitHub, the run of a workflow that the job is in. */
  run?: { id: number; workflow: number };
}

export interface Dialect {
  url: string;
  /** Under which `refs/` has the commit of each request. */
  refs: string;
  /** Whether issues and requests take their numbers from one sequence. */
  sharesNumbers: boolean;
  issueUrl(issue: Issue): string;
  requestUrl(request: Request): string;
}

/** The time at which the thing with this id was made. */
export function timeOf(id: number): string {
  return new Date(Date.UTC(2026, 0, 1, 0, 0, id)).toISOString();
}

export class Model {
  readonly dialect: Dialect;
  readonly repositories: Repositories;
  readonly projects: string[];
  readonly issues: Issue[] = [];
  readonly requests: Request[] = [];
  readonly results: Result[] = [];
  userRole: "read" | "write" | "admin";
  needsApproval = false;
  /** The project merges through a queue or a train. */
  hasQueue = false;
  methods: ("merge" | "squash")[] = ["merge", "squash"];
  #lastId = 100;

  constructor({ seed, home, fork }: RigOptions, dialect: Dialect) {
    this.dialect = dialect;
    this.repositories = new Repositories(home, dialect.url);
    this.projects = fork ? [PROJECT, FORK] : [PROJECT];
    this.userRole = fork ? "read" : "write";
    for (const project of this.projects) this.repositories.create(project, seed);
    this.repositories.setRule(PROJECT, "read-only", Boolean(fork));
  }

  nextId(): number {
    return ++this.#lastId;
  }

  roleOf(project: string, person: string): "read" | "write" | "admin" {
    if (project === FORK) return person === "user" ? "admin" : "read";
    if (person === "user") return this.userRole;
    return person === "colleague" ? "admin" : "read";
  }

  issue(number: number | string, project = PROJECT): Issue | undefined {
    return this.issues.find((each) => each.project === project && each.number === Number(number));
  }

  request(number: number | string, project = PROJECT): Request | undefined {
    return this.requestsOf(project).find((each) => each.number === Number(number));
  }

  /** As of the latest pushes. */
  requestsOf(project: string): Request[] {
    const requests = this.requests.filter((each) => each.project === project);
    for (const request of requests) if (request.state === "open") this.#follow(request);
    return requests;
  }

  openIssue(author: Person, title: string, body: string): Issue {
    const number = this.#nextNumber(PROJECT, this.issues);
    this.issues.push({ project: PROJECT, number, author, title, body, state: "open", notes: [] });
    return this.issues.at(-1);
  }

  openRequest(draft: Pick<Request, "project" | "title" | "body" | "draft" | "base" | "head">): Request {
    const number = this.#nextNumber(draft.project, this.requests);
    this.requests.push({ ...draft, number, author: "user", state: "open", notes: [], sha: "", commits: [] });
    return this.request(number, draft.project);
  }

  /** The open request that has the same branches. */
  twinOf({ project, base, head }: Pick<Request, "project" | "base" | "head">): Request | undefined {
    return this.requestsOf(project)
      .filter((each) => each.state === "open" && each.base === base)
      .find((each) => each.head.project === head.project && each.head.branch === head.branch);
  }

  addNote(to: Issue, note: Omit<Note, "id">): Note {
    to.notes.push({ ...note, id: this.nextId() });
    return to.notes.at(-1);
  }

  /** Each reviewer's latest. */
  verdicts({ notes }: Request): Note[] {
    const given = notes.filter(({ verdict, hidden }) => verdict && !hidden);
    return [...new Map(given.map((note) => [note.author, note])).values()];
  }

  lacksApproval(request: Request): boolean {
    const isApproved = this.verdicts(request).some(({ verdict }) => verdict === "approved");
    return this.needsApproval && request.base === "trunk" && !isApproved;
  }

  /** The latest of each name. */
  resultsOf(sha: string): Result[] {
    const results = this.results.filter((result) => result.sha === sha);
    return [...new Map(results.map((result) => [`${result.run?.id} ${result.name}`, result])).values()];
  }

  /** Undefined if they conflict. */
  mergedTree({ project, base, sha }: Request): string | undefined {
    return this.repositories.ask(project, "merge-tree", "--write-tree", `refs/heads/${base}`, sha);
  }

  /** It moves no branch. */
  mergeCommit(request: Request, squash = false): string {
    const parents = ["-p", `refs/heads/${request.base}`, ...(squash ? [] : ["-p", request.sha])];
    return this.repositories.git(
      request.project,
      "commit-tree",
      ...parents,
      "-m",
      request.title,
      this.mergedTree(request),
    );
  }

  merge(request: Request, squash: boolean): void {
    const commit = this.mergeCommit(request, squash);
    this.repositories.git(request.project, "update-ref", `refs/heads/${request.base}`, commit);
    request.squashed = squash;
    this.#markMerged(request, commit);
  }

  #markMerged(request: Request, mergeCommit: string): void {
    Object.assign(request, { state: "merged", draft: false, mergeCommit });
    if (request.base !== "trunk") return;
    for (const [, number] of request.body.matchAll(CLOSING)) {
      const issue = this.issue(number, request.project);
      if (issue) issue.state = "closed";
    }
  }

  #follow(request: Request): void {
    const { repositories } = this;
    const { project, head, base, number } = request;
    const tip = repositories.tip(head.project, head.branch);
    if (!tip || !repositories.tip(project, base)) {
      request.state = "closed";
      return;
    }
    if (tip !== request.sha) {
      const ref = `refs/${this.dialect.refs}/${number}/head`;
      repositories.copy(repositories.bare(head.project), `refs/heads/${head.branch}`, project, ref);
      request.sha = repositories.git(project, "rev-parse", ref);
    }
    const commits = repositories.git(project, "rev-list", "--reverse", `refs/heads/${base}..${request.sha}`);
    if (commits) request.commits = commits.split("\n");
    // A push of its commits to the base merges it too.
    else if (request.commits.length > 0) this.#markMerged(request, request.sha);
  }

  #nextNumber(project: string, own: Issue[]): number {
    const taken = this.dialect.sharesNumbers ? [...this.issues, ...this.requests] : own;
    return taken.filter((each) => each.project === project).length + 1;
  }
}
