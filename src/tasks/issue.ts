import { resolve } from "node:path";
import type { Issue, Reference } from "../forges/forge.ts";
import { isSameProject, type Located, type Lookup, locateLink, type Site } from "../forges/locate.ts";
import { trustedAmong } from "../forges/reading.ts";
import { findRoute } from "../forges/route.ts";
import { remoteFor } from "../git/remote.ts";
import { branchOf, locateRepository } from "../git/repository.ts";
import type { Caller } from "../model/actor.ts";
import { forbidden } from "../model/actor.ts";
import { BelayError, errorCode } from "../model/error.ts";
import type { RunOptions } from "../model/options.ts";
import type { IssueLink, IssueSummary } from "../model/pull-request.ts";
import type { Store } from "../store/store.ts";
import { lookupFor } from "./forge.ts";

const LISTED = 30;

/** An issue as a task's first prompt. It is read once, so what a person approves is what is sent. */
export interface FromIssue {
  link: IssueLink;
  title: string;
  prompt: string;
  /** The authors who cannot write to the repository. */
  outsiders: string[];
}

type Where = Pick<RunOptions, "cwd" | "signal">;

export async function readIssue(
  store: Store,
  given: number | string,
  options: Where & Caller & { prompt?: string },
): Promise<FromIssue> {
  const wanted = /^#?[1-9]\d{0,8}$/.test(String(given)) ? Number(String(given).replace("#", "")) : given;
  const lookup = lookupFor(store.home, options.signal);
  const { project, number, ...site } = await locateIssue(wanted, options, lookup);
  // A link may lead to any project, and whoever can write there has no say in this one.
  const own = typeof wanted === "number" ? undefined : await ownProject(options, lookup).catch(() => null);
  if (options.actor.kind === "agent" && own !== undefined && !(own && isSameProject(own, { ...site, project })))
    throw forbidden(options.actor, "start from an issue of another project", "issue");
  const issue = await site.forge.issue({ project, number });
  const texts = [issue, ...issue.comments];
  const judge = own === undefined ? project : own?.host.url === site.host.url && own.project;
  // A public issue can be read with no sign-in, and nobody is then known to be a writer.
  const nobody = (error: unknown): Set<string> => {
    if (errorCode(error) !== "forge-unavailable") throw error;
    return new Set();
  };
  const trusted = judge ? await trustedAmong(site, judge, texts).catch(nobody) : new Set();
  return {
    link: { url: issue.url, project, number },
    title: issue.title,
    prompt: describeIssue(issue, options.prompt),
    outsiders: [...new Set(texts.flatMap(({ author }) => (trusted.has(author) ? [] : author || "a deleted user")))],
  };
}

export async function listIssues(store: Store, search: string, options: Where): Promise<IssueSummary[]> {
  const { forge, project } = await ownProject(options, lookupFor(store.home, options.signal));
  return forge.issues(project, search, LISTED);
}

async function locateIssue(wanted: number | string, where: Where, lookup: Lookup): Promise<Site & Reference> {
  if (typeof wanted === "number") return { ...(await ownProject(where, lookup)), number: wanted };
  const located = await locateLink(wanted, lookup);
  if (located.isIssue) return located;
  throw new BelayError("usage", "That is the link of a pull request.", "give that of an issue.", { option: "issue" });
}

async function ownProject({ cwd = "." }: Where, lookup: Lookup): Promise<Located> {
  const { repository, checkout } = await locateRepository(resolve(cwd));
  const remote = await remoteFor(repository, (await branchOf(checkout)) ?? "");
  return findRoute(repository, { remote }, lookup);
}

function describeIssue({ number, title, author, text, comments }: Issue, added = ""): string {
  const parts = [
    `Resolve issue #${number}: ${title}`,
    ...(text.trim() ? [`${author} wrote:\n${text.trim()}`] : []),
    ...comments.map((comment) => `${comment.author} commented:\n${comment.text.trim()}`),
    ...(added.trim() ? [`The user adds:\n${added.trim()}`] : []),
  ];
  return parts.join("\n\n").replaceAll("\r\n", "\n");
}
