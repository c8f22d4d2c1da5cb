import { abridge } from "../../model/abridge.ts";
import { describeConcern } from "../../model/evidence.ts";
import type { Task } from "../../model/task.ts";
import { shortName } from "../../runtimes/registry.ts";

const MAX_LINES = 40;
const MAX_TEXT = 300;

/** The evidence, in Markdown. What an agent or a user wrote stands as code, where it mentions and closes nothing. */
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
    ...(acceptance?.forced ?? []).map((fact) => `**Forced** although ${code(fact)}`),
    ...concerns.map((concern) => `Concern: ${code(describeConcern(concern))}`),
    ...(review?.findings ?? []).map(
      ({ severity, title, dismissed }) =>
        `Finding (${severity}): ${code(title)}${dismissed ? `, dismissed: ${code(dismissed)}` : ""}`,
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

function code(text: string): string {
  return `\`${text
    .slice(0, MAX_TEXT)
    .replace(/[`\s]+/g, " ")
    .replaceAll("<!--", "< !--")}\``;
}

/** What stands above the evidence when a pull request is opened: the person's own words, or else the agent's. */
export function describeWork({ claims }: Task, body: string | undefined): string {
  if (body !== undefined || !claims?.summary) return body?.trim() ?? "";
  const plain = claims.summary.replaceAll("```", "'''").replaceAll("<!--", "< !--");
  const lines = plain.split("\n").flatMap((line) => line.match(/\S.{0,99}(?=\s|$)|\S+/g) ?? "");
  return ["### What the agent says", "", "```text", ...lines, "```"].join("\n");
}
