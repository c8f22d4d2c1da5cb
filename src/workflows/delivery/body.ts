import { abridge } from "../../model/abridge.ts";
import { digest } from "../../model/digest.ts";
import { describeConcern } from "../../model/evidence.ts";
import type { Claims, Task } from "../../model/task.ts";
import { shortName } from "../../runtimes/registry.ts";
import { code, phrase, quoted } from "./markdown.ts";
import { fillTemplate } from "./template.ts";

const MAX_LINES = 40;
const OPENING = "<!-- belay -->";
const CLOSING = "<!-- /belay -->";
const SUMMARY = /<!-- belay summary(?: (\w+))? -->(.*?)<!-- \/belay summary -->/s;

/** The evidence, in Markdown. */
export function describeEvidence({
  id,
  runtime,
  run,
  tree,
  checks,
  review,
  proof,
  concerns = [],
  acceptance,
}: Task): string {
  const dated = (stale: boolean): string => (stale ? ", on an earlier tree" : "");
  const lines = [
    ...checks.map(({ name, status, stale }) => `Check ${code(name)} **${status}**${dated(stale)}`),
    ...(checks.length === 0 ? ["No checks ran"] : []),
    ...(proof ? [`Tests on the base: **${proof.status}**${dated(proof.stale)}`] : []),
    review ? `Review by ${shortName(review.runtime)}: **${review.verdict}**${dated(review.stale)}` : "No review",
    ...(acceptance?.forced ?? []).map((fact) => `**Forced** although ${phrase(fact)}`),
    ...concerns.map((concern) => `Concern: ${phrase(describeConcern(concern))}`),
    ...(review?.findings ?? []).map(
      ({ severity, title, dismissed }) =>
        `Finding (${severity}): ${phrase(title)}${dismissed ? `, dismissed: ${phrase(dismissed)}` : ""}`,
    ),
  ];
  return [
    "### What Belay verified",
    `Task ${id}, written by ${shortName(runtime)} (${run?.confined ? "confined" : "unconfined"}). Tree ${code(tree ?? "")}.`,
    abridge(lines, MAX_LINES)
      .map((line) => `- ${line}`)
      .join("\n"),
  ].join("\n\n");
}

/** What Belay writes into a pull request. */
export interface Parts {
  /** What a person wrote in place of the agent's summary. */
  written: string | undefined;
  claims: Claims | null;
  /** The issue that it closes, as the forge would name it. */
  closes: string | undefined;
  evidence: string;
}

/** For a new pull request: the summary, in the repository's template if it has one, and then the evidence. */
export function composeBody(parts: Parts, template: string): string {
  const { closes, evidence } = parts;
  const filled = fillTemplate(template, { summary: summaryOf(parts), closing: closes && `Closes ${closes}` });
  return `${filled}\n\n${sectionOf(evidence)}`.trim();
}

/** Renews the evidence, and a summary that nobody has edited. All else stays as people left it. */
export function renewBody(found: string, parts: Parts): string {
  const evidence = sectionOf(parts.evidence);
  const summary = summaryOf(parts);
  const [whole, mark, text = ""] = SUMMARY.exec(found) ?? [];
  const mayReplace = parts.written !== undefined || (summary !== "" && mark === markOf(text));
  const withSummary = whole
    ? found.replace(whole, () => (mayReplace ? summary : whole))
    : [parts.written === undefined ? "" : summary, found].filter(Boolean).join("\n\n");
  const from = withSummary.indexOf(OPENING);
  const to = withSummary.lastIndexOf(CLOSING);
  if (from < 0 || to < from) return `${withSummary}\n\n${evidence}`.trim();
  return withSummary.slice(0, from) + evidence + withSummary.slice(to + CLOSING.length);
}

/** The agent's words carry a mark, by which it can be told later that nobody has changed them. */
function summaryOf({ written, claims }: Parts): string {
  const said = claims?.summary ? `${quoted(claims.summary)}\n\n<sub>In the agent's own words.</sub>` : "";
  const text = written?.trim() ?? said;
  const mark = written === undefined ? ` ${markOf(text)}` : "";
  return text && `<!-- belay summary${mark} -->\n${text}\n\n<!-- /belay summary -->`;
}

/** A forge's editor changes the ends of lines. */
function markOf(text: string): string {
  return digest([text.replaceAll("\r", "").trim()]).slice(-8);
}

function sectionOf(evidence: string): string {
  return `${OPENING}\n${evidence}\n${CLOSING}`;
}
