// Issues and pull requests as Belay keeps them: each text with whether its author is trusted.

import { digest } from "../model/digest.ts";
import { errorCode } from "../model/error.ts";
import type { PullRequest } from "../model/pull-request.ts";
import { isOpen } from "../model/pull-request.ts";
import type { Check, Comment, Forge, Reference, Request } from "./forge.ts";
import type { Site } from "./locate.ts";

const MAX_COMMENT = 16_000;
const REPLY_MARK = /\n<!-- belay: reply to (\S+) -->\s*$/;

export interface Reading {
  request: Request;
  checks: Check[];
  pullRequest: PullRequest;
  /** The ids of the comments that Belay has replied to. */
  answered: string[];
}

/** Null for a token that is no person's, such as that of a CI job. */
export function userOf(forge: Forge): Promise<string | null> {
  return forge.user().catch((error: unknown) => (errorCode(error) === "forge-refused" ? null : Promise.reject(error)));
}

/** Those of the authors who can write to the project, and the user. */
export async function trustedAmong(
  { forge }: Site,
  project: string,
  texts: { author: string }[],
): Promise<Set<string>> {
  const trusted = new Set<string>();
  if (texts.length === 0) return trusted;
  const user = await userOf(forge);
  for (const author of new Set(texts.map((text) => text.author)))
    if (author && (author === user || (await forge.canWrite(project, author)))) trusted.add(author);
  return trusted;
}

/** Once it has ended, only its state is read, and the rest stays as it was `before`. */
export async function readPullRequest(site: Site, reference: Reference, before?: PullRequest | null): Promise<Reading> {
  const { forge, vendor } = site;
  const request = await forge.request(reference);
  const { url, state, head } = request;
  const known = { url, state, head, forge: vendor.name };
  if (!isOpen(request))
    return { request, checks: [], answered: [], pullRequest: { checks: [], review: null, ...before, ...known } };
  const checks = await forge.checks(reference, head);
  const { comments, ...reviews } = await forge.reviews(reference);
  const trusted = await trustedAmong(site, reference.project, comments);
  const repliesTo = ({ author, text }: Comment): string | undefined =>
    trusted.has(author) ? REPLY_MARK.exec(text)?.[1] : undefined;
  return {
    request,
    checks,
    answered: comments.flatMap((comment) => repliesTo(comment) ?? []),
    pullRequest: {
      ...known,
      ...reviews,
      checks: checks.map(({ name, status, url }) => ({ name, status, url })),
      comments: comments.map((comment) => ({
        ...comment,
        text: shortened(repliesTo(comment) ? comment.text.replace(REPLY_MARK, "") : comment.text),
        handle: `${comment.id}@${digest([comment.text, comment.place]).slice(-16)}`,
        trusted: trusted.has(comment.author),
        settled: comment.settled || repliesTo(comment) !== undefined,
      })),
    },
  };
}

/** The mark lets a later look tell that a reply arrived, also if the forge never said so. */
export function markedAsReply(text: string, to: Pick<Comment, "id">): string {
  return `${text}\n\n<!-- belay: reply to ${to.id} -->`;
}

function shortened(text: string): string {
  const plain = text.replaceAll("\r\n", "\n").trim();
  return plain.length > MAX_COMMENT
    ? `${plain.slice(0, MAX_COMMENT).toWellFormed()}\n[Belay left out the rest.]`
    : plain;
}
