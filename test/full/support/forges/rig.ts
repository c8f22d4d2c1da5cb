// What the suites need of a forge: a place for Belay to work against, and the other people there.

/** `user` is who Belay is signed in as. `colleague` administers the project, and `stranger` can only read and comment. */
export type Person = "user" | "colleague" | "stranger";

/** Every rig has this project, with the branch `trunk`. */
export const PROJECT = "acme/shop";

export interface RigOptions {
  /** A repository whose `trunk` the project starts with. */
  seed: string;
  /** The user's home, in which the rig may put the settings of the forge's tool and of Git. */
  home: string;
  /** The user cannot write to the project, and has the fork `user/shop`. */
  fork?: boolean;
}

interface SeenRequest {
  number: number;
  url: string;
  /** Without a draft's prefix. */
  title: string;
  body: string;
  state: "draft" | "open" | "merged" | "closed";
  base: string;
  head: { project: string; branch: string };
}

export interface SeenComment {
  author: Person;
  text: string;
  /** It is in the thread of an earlier comment. */
  isReply: boolean;
}

/** What happens to the next call of the API that matches, once. Git is not affected. */
interface Fault {
  /** Against `METHOD /path`. */
  match: RegExp;
  /** `lost` carries the call out, and then drops the connection. `limit` asks for a wait of `seconds`. */
  kind: "lost" | "limit" | "forbidden";
  seconds?: number;
}

/** It ends with the test. Its lists have small pages, so that a few items need several. */
export interface Rig {
  /** As Belay's pages and messages call it. */
  name: string;
  /** The key for `forges` in Belay's settings, and its value. */
  host: string;
  setting: { kind: string; url: string; token?: string };
  /** For Belay's environment: the token, a PATH with the forge's tool, and whatever keeps that tool on this machine. */
  env: Record<string, string>;
  /** The variable in `env` that holds the token. */
  tokenVariable: string;
  /** For a remote of the user's. Their Git, with `home` as its home, can fetch from it and push where they may. */
  address(project: string): string;
  /** The project's bare repository, for a test to read. */
  bare(project: string): string;
  /** Adds a commit with these files to a branch, as the colleague. Returns it once the forge's API knows of it. */
  commit(branch: string, files: Record<string, string>, project?: string): Promise<string>;
  /** From now on the project refuses a push of a new branch whose name does not start so. */
  requireBranchPrefix(prefix: string): Promise<void>;
  /** From now on a merge into `trunk` needs an approval. An administrator could go past that. */
  requireApproval(): Promise<void>;
  /** Makes the user an administrator of the project. */
  promoteUser(): Promise<void>;

  openIssue(author: Person, issue: { title: string; text: string }): Promise<{ number: number; url: string }>;
  commentOnIssue(author: Person, number: number, text: string): Promise<void>;
  /** A merge of a request that says so closes it. */
  isIssueClosed(number: number): Promise<boolean>;

  /** Those of the project, oldest first. */
  requests(project?: string): Promise<SeenRequest[]>;
  /** As the colleague. */
  editRequest(number: number, edit: { title?: string; body?: string }): Promise<void>;
  /** With a place, it begins a thread on that line of the new side. */
  comment(author: Person, number: number, text: string, place?: { path: string; line: number }): Promise<void>;
  /** Oldest first, with the texts of reviews. */
  comments(number: number): Promise<SeenComment[]>;
  /** As the colleague. */
  review(number: number, verdict: "approved" | "changes-requested", text?: string): Promise<void>;
  /** A result of CI for the commit that the request is at. With a log, it is a job of the forge's own CI. */
  report(number: number, check: { name: string; status: "pending" | "passed" | "failed"; log?: string }): Promise<void>;
  /** As the colleague, who first marks a draft as ready. */
  merge(number: number, method?: "merge" | "squash"): Promise<void>;
  close(number: number): Promise<void>;

  /** Every call of the API that Belay has made, as `METHOD /path?query`. The rig's own are left out. */
  calls: string[];
  faults: Fault[];
  /** While this is set, the API answers Belay with status 502. */
  down: boolean;
}

export type OpenRig = (options: RigOptions) => Promise<Rig>;
