// The contract that each forge implements. It only translates: what to do with the answers is decided above it.

import type { ForgeCheck, ForgeComment, IssueSummary, PullRequest } from "../model/pull-request.ts";

/** One installation of a forge. */
export interface Host {
  /** Of its pages, with no slash at the end. */
  url: string;
  /** The name of the variable that holds the user's token, if the settings give one. */
  token?: string | undefined;
  /** The variables that hold the tokens of other hosts, which this one must not get. */
  foreign?: string[];
}

/** An issue or a pull request. `project` is a path such as `owner/name`. */
export interface Reference {
  project: string;
  number: number;
}

export interface Project {
  /** As the forge spells it. */
  path: string;
  /** The path of the project that it was forked from. */
  parent: string | null;
  /** The user can. */
  canPush: boolean;
}

/** Whether to trust its author is asked separately. */
export type Comment = Omit<ForgeComment, "trusted" | "handle">;

export interface Issue extends IssueSummary {
  text: string;
  /** Oldest first, without the forge's own notes. */
  comments: Comment[];
}

export interface Check extends ForgeCheck {
  /** The CI job whose log the forge has. */
  job: string | null;
  /** What the check says of itself. It may be empty. */
  summary: string;
}

export interface Request extends Pick<PullRequest, "url" | "state" | "head"> {
  /** Without the prefix by which some forges mark a draft. */
  title: string;
  body: string;
  /** The branch that it is to be merged into. */
  base: string;
  /** For one that is merged: the commit of `base` that first had all of it. */
  mergeCommit: string | null;
  /** False only if the forge knows that it does not. */
  mayConflict: boolean;
}

export interface Reviews extends Pick<PullRequest, "review"> {
  reviews: NonNullable<PullRequest["reviews"]>;
  /** Of all kinds, oldest first, without the forge's own notes and without those that are not published yet. */
  comments: Comment[];
}

/** A branch, and the project that has it. */
export interface Head {
  project: string;
  branch: string;
}

export interface Draft {
  head: Head;
  base: string;
  title: string;
  body: string;
  ready: boolean;
}

/** What is left out stays as it is. */
export type Edit = Partial<Pick<Request, "title" | "body" | "base">> & { ready?: true };

/** Each method rejects with a `forge-` error. A list is whole, however many pages that takes, unless it has a limit. */
export interface Forge {
  /** The login of the user. */
  user(): Promise<string>;
  project(path: string): Promise<Project>;
  hasBranch(project: string, branch: string): Promise<boolean>;
  /** False also if the forge will not say. */
  canWrite(project: string, login: string): Promise<boolean>;

  /** The open ones that match, most recently changed first, and no pull requests. */
  issues(project: string, search: string, limit: number): Promise<IssueSummary[]>;
  /** Refuses the number of a pull request. */
  issue(issue: Reference): Promise<Issue>;

  /** The open one from that very branch. Another fork may have a branch of the same name. */
  findRequest(project: string, head: Head): Promise<Reference | undefined>;
  openRequest(project: string, draft: Draft): Promise<Reference>;
  request(request: Reference): Promise<Request>;
  /** A draft stays one, unless the edit says otherwise. */
  edit(request: Reference, edit: Edit): Promise<void>;
  commits(request: Reference): Promise<string[]>;
  /** The latest result of each check of that commit. A failure that the project allows counts as skipped. */
  checks(request: Reference, head: string): Promise<Check[]>;
  /** Null if it has expired, or the user may not read it. */
  log(request: Reference, job: string): Promise<string | null>;
  reviews(request: Reference): Promise<Reviews>;
  /** In the comment's thread, or else as a comment of its own. */
  reply(request: Reference, to: Comment, text: string): Promise<void>;
  /**
   * Refuses unless it is still at `head` and the project's rules allow the merge. It never uses an administrator's right
   * to go past them. Without `squash`, it merges in the project's usual way.
   */
  merge(request: Reference, options: { head: string; squash: boolean }): Promise<void>;
}

/** One kind of forge. */
export interface Vendor {
  name: string;
  /** Whether the host is the vendor's own, or one that the user's tool for it is set up for. No other is sent a token. */
  serves(host: string): Promise<boolean>;
  /** Where it looks for a pull request's template, in order, and in lower case. */
  templates: string[];
  /** The key under `remote.<name>` in Git with which its tool marks the project that the user works against. */
  defaultKey?: string;
  /** The variable that names that project instead, as `[host/]path`, and the host that a bare path is on. */
  projectVariable?: { name: string; host(): string };
  connect(host: Host, signal: AbortSignal): Forge;
}
