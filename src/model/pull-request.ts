// What a forge says. Like an agent's words, none of it is Belay's own observation.

export interface ForgeCheck {
  name: string;
  status: "pending" | "passed" | "failed" | "skipped";
  url: string | null;
}

export interface ForgeComment {
  /** Unique within its issue or pull request. */
  id: string;
  /** Names it with these very words, so that one which is edited after a person has read it is not sent. */
  handle: string;
  author: string;
  /** The author can write to the project, or is the user. Nobody else's words reach an agent unseen. */
  trusted: boolean;
  text: string;
  url: string | null;
  /** The thread that a reply joins. Null if it stands alone. */
  thread: string | null;
  /** The lines that it is about. `excerpt` is the part of the diff that ends with them, where the forge gives that. */
  place: { path: string; line: number | null; excerpt: string | null } | null;
  /** It asks for nothing: it is resolved, or is the text of an approval. */
  settled: boolean;
}

export interface PullRequest {
  url: string;
  state: "draft" | "open" | "merged" | "closed";
  /** The commit that its checks and reviews are about. */
  head: string;
  checks: ForgeCheck[];
  review: "approved" | "changes-requested" | "required" | null;
  /** The forge's name. Version 0.1.0 stored neither this nor `reviews` and `comments`. */
  forge?: string;
  /** Each reviewer's latest verdict. */
  reviews?: { author: string; verdict: "approved" | "changes-requested" }[];
  /** Oldest first. Left out of lists. */
  comments?: ForgeComment[];
}

export interface IssueSummary {
  number: number;
  title: string;
  author: string;
  url: string;
}

export interface IssueLink {
  url: string;
  project: string;
  number: number;
}

export function isOpen({ state }: Pick<PullRequest, "state">): boolean {
  return state === "draft" || state === "open";
}

export function describePlace({ path, line }: NonNullable<ForgeComment["place"]>): string {
  return line ? `${path}:${line}` : path;
}
