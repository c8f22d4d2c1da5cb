import { abridge } from "../../model/abridge.ts";
import type { Finding } from "../../model/evidence.ts";
import { describeConcern, isCleared, standingOf } from "../../model/evidence.ts";
import type { PullRequest } from "../../model/pull-request.ts";
import { describePlace } from "../../model/pull-request.ts";
import type { Task } from "../../model/task.ts";
import { count, safe, safeLine } from "../../model/wording.ts";
import { quoteWord } from "../../process/shell.ts";
import { shortName } from "../../runtimes/registry.ts";
import { clip, indent, paint } from "../text.ts";

const LISTED_CONCERNS = 10;

/** A result in its colour, unless it speaks for other files than those that are there now. */
function renderResult(word: string, good: boolean, stale: boolean): string {
  return stale ? paint("yellow", `stale (was ${word})`) : paint(good ? "green" : "red", word);
}

export function renderConcerns({ concerns = [] }: Task): string {
  const lines = abridge(concerns.map(describeConcern).map(safeLine), LISTED_CONCERNS);
  return lines.map((line) => paint("yellow", line)).join("\n");
}

export function renderProof({ proof }: Task): string {
  if (!proof) return "";
  const result = renderResult(proof.status, proof.status === "proven", proof.stale);
  return proof.stale ? result : `${result}\n${safeLine(proof.reason)}`;
}

export function renderReview({ review }: Task): string {
  if (!review) return "";
  const { verdict, stale, runtime, summary, findings } = review;
  const word = standingOf(review);
  const reviewer = `${word === verdict ? "" : "after a review "}by ${shortName(runtime)}`;
  const headline = `${renderResult(word, isCleared(review), stale)} ${paint("dim", reviewer)}`;
  if (stale) return headline;
  return [headline, safe(summary), ...renderFindings(findings)].filter(Boolean).join("\n");
}

export function renderFindings(findings: Finding[]): string[] {
  return findings.map(({ severity, title, explanation, path, line, dismissed }, index) => {
    const text = dismissed ? `dismissed: ${dismissed}` : explanation;
    const place = path ? paint("dim", `  ${safeLine(path)}${line ? `:${line}` : ""}`) : "";
    return `${index + 1}. ${paint("bold", severity)} ${safeLine(title)}${place}${text && `\n${indent(safe(text), "   ")}`}`;
  });
}

export function renderAcceptance({ acceptance }: Task): string {
  if (!acceptance || (!acceptance.explicit && (acceptance.stale || acceptance.forced.length === 0))) return "";
  if (acceptance.stale) return paint("yellow", "stale");
  const { forced } = acceptance;
  return forced.length > 0 ? paint("yellow", `by force, although ${safeLine(forced.join("; "))}`) : "yes";
}

export function renderDelivery({ delivery, busy }: Task): string {
  if (!delivery) return "";
  const { state, remote, branch, commit, pullRequest, advice, landing, stale } = delivery;
  const place = `${safeLine(remote ? `${remote}/${branch}` : branch)} as ${commit.slice(0, 12)}`;
  const headline = {
    merged: `${paint("green", "merged")} into ${place}`,
    pushed: `pushed to ${place}`,
    merging: busy ? "merging" : paint("yellow", "the merge did not finish, and merging again finds out how far it got"),
    pushing: busy ? "pushing" : paint("yellow", "the push did not finish, and `belay pr` finds out how far it got"),
  }[state];
  return [
    `${headline}${stale ? paint("yellow", ", and the files have changed since") : ""}`,
    pullRequest &&
      `${safeLine(pullRequest.url)}  ${describePullRequest(pullRequest, state === "merged" || pullRequest.head === commit)}`,
    advice && safeLine(advice),
    landing &&
      landing.tasks.length > 1 &&
      `in one move with ${count(landing.tasks.length - 1, "other task")}, checked together`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** No checks are no pass. */
function describePullRequest({ state, checks, review }: PullRequest, ours: boolean): string {
  if (!ours) return paint("yellow", `${state}, at another commit than Belay pushed`);
  if (state === "merged" || state === "closed") return state;
  const named = (status: string): string[] => checks.flatMap((check) => (check.status === status ? check.name : []));
  const failed = named("failed");
  const pending = named("pending");
  const passed = named("passed");
  const checked =
    failed.length > 0
      ? paint("red", `failed: ${clip(safeLine(failed.join(", ")), 60)}`)
      : pending.length > 0
        ? `${pending.length} pending`
        : passed.length > 0
          ? paint("green", `${passed.length} passed`)
          : "none yet";
  return [state, `checks ${checked}`, ...(review ? [`review ${review}`] : [])].join(" · ");
}

/** The comments that ask for something. A stranger's is shown whole, since a person may send it on as it is. */
export function renderComments({ id, delivery }: Task): string {
  const open = delivery?.pullRequest?.comments?.filter(({ settled }) => !settled) ?? [];
  const rendered = open.map(({ handle: comment, author, trusted, place, text }) => {
    const head = `${paint("bold", safeLine(author))}${place ? ` on ${safeLine(describePlace(place))}` : ""}`;
    if (trusted) return `${head}: ${clip(safeLine(text), 100)}`;
    const send = paint("cyan", `belay send ${id} --pr-comment ${quoteWord(safeLine(comment))}`);
    return `${head} cannot write to the repository, so only you can pass this on: ${send}\n${indent(safe(text), "| ")}`;
  });
  return rendered.join("\n");
}
