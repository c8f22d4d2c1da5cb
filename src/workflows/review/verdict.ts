import * as z from "zod";
import { type Finding, isGrave, type Review, SEVERITIES } from "../../model/evidence.ts";
import { parseBounded } from "../../runtimes/wire.ts";
import { objectsIn } from "../reply.ts";

export type Verdict = Pick<Review, "verdict" | "summary" | "findings">;

const KEPT_REPLY = 4000;
const VERDICTS: Record<string, Review["verdict"]> = {
  passed: "passed",
  pass: "passed",
  approved: "passed",
  approve: "passed",
  "needs-changes": "needs-changes",
  "request-changes": "needs-changes",
  "changes-requested": "needs-changes",
};

const UNREAD: Finding = {
  severity: "major",
  title: "Some findings could not be read",
  explanation: "The review's summary has them.",
};

const word = z.string().transform((text) =>
  text
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-"),
);
const finding = z.object({
  severity: word.pipe(z.enum(SEVERITIES)),
  title: z.string().min(1),
  explanation: z.string().catch(""),
  path: z.string().min(1).optional().catch(undefined),
  line: z.coerce.number().int().positive().optional().catch(undefined),
});
const answer = z.object({
  verdict: word.catch(""),
  summary: z.string().catch(""),
  findings: z.array(z.unknown()).nullish(),
});

/** A pass needs a reply that says so and says nothing else. No finding is dropped without a word. */
export function readVerdict(reply: string): Verdict {
  const answers = objectsIn(reply)
    .filter((span) => /"(verdict|findings)"/.test(span))
    .map(readAnswer);
  const last = answers.at(-1);
  const objection = answers.findLast((each) => each?.verdict === "needs-changes");
  if (last && answers.every((each) => each?.verdict === last.verdict)) return last;
  if (objection && objection === last) return objection;
  const summary = reply.trim().slice(-KEPT_REPLY) || "The reviewer said nothing.";
  return { verdict: "inconclusive", summary, findings: objection?.findings ?? [] };
}

function readAnswer(span: string): Verdict | undefined {
  const { data } = answer.safeParse(parseBounded(span));
  if (!data) return undefined;
  const given = data.findings ?? [];
  const findings = given.flatMap((each): Finding | [] => finding.safeParse(each).data ?? []);
  const unread = given.filter((each) => !finding.safeParse(each).success);
  // Of a repeated key, JSON keeps only the last.
  const repeats = [/"verdict"\s*:/g, /"findings"\s*:/g].some((key) => (span.match(key)?.length ?? 0) > 1);
  const said = (Object.hasOwn(VERDICTS, data.verdict) && VERDICTS[data.verdict]) || "inconclusive";
  const grave = findings.some(isGrave);
  const doubt = unread.length > 0 && `Findings that could not be read: ${JSON.stringify(unread).slice(0, KEPT_REPLY)}`;
  return {
    verdict: grave ? "needs-changes" : (doubt || repeats) && said === "passed" ? "inconclusive" : said,
    summary: [data.summary, doubt].filter(Boolean).join("\n"),
    // Otherwise dismissing the others would clear the review.
    findings: doubt && (grave || said === "needs-changes") ? [...findings, UNREAD] : findings,
  };
}
