import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { findBrokenLink } from "../model/chain.ts";
import { digest } from "../model/digest.ts";
import type { Event } from "../model/event.ts";
import { RECEIPT_SCHEMA, type Receipt, type ReceiptParts, type Verification } from "../model/receipt.ts";
import { NO_EVIDENCE, withEntry } from "./ledger.ts";

const PARTS = ["events", "runs", "decisions", "evidence", "task"] as const;

const object = z.looseObject({});
/** Only as much as is needed to walk it. The hashes decide on the rest. */
const outline = z.strictObject({
  schema: z.literal(RECEIPT_SCHEMA),
  task: object,
  evidence: object,
  runs: z.array(z.looseObject({ id: z.string(), manifest: object.nullable() })),
  decisions: z.array(object),
  events: z.array(z.looseObject({ runId: z.string(), sequence: z.number(), kind: z.string(), payload: object })),
  seals: z.record(z.enum(PARTS), z.string()),
  digest: z.string(),
});

export function sealReceipt(parts: ReceiptParts): Receipt {
  const seals = Object.fromEntries(PARTS.map((name) => [name, digest(parts[name])])) as Receipt["seals"];
  return { schema: RECEIPT_SCHEMA, digest: digest({ schema: RECEIPT_SCHEMA, seals }), seals, ...parts };
}

/** Checks that a receipt's parts agree with each other and with its digest. It needs no store and no network. */
export function verifyReceipt(content: unknown): Verification {
  const issue = outline.safeParse(content).error?.issues[0];
  if (issue) return { valid: false, altered: `its form, at ${issue.path.join(".") || "the top"}: ${issue.message}` };
  const receipt = content as Receipt;
  const [altered] = alterations(receipt);
  return altered
    ? { valid: false, altered }
    : { valid: true, digest: receipt.digest, task: receipt.task, evidence: receipt.evidence };
}

/** The most exact first. Each step may rely on those before it having found nothing. */
function* alterations(receipt: Receipt): Generator<string> {
  const { events, runs, decisions, evidence, seals } = receipt;
  const broken = findBrokenLink(events);
  if (broken) yield `event ${broken.sequence} (${broken.kind}) of run ${broken.runId}, or what came just before it`;
  const unknown = events.find(({ runId }) => !runs.some(({ id }) => id === runId));
  if (unknown) yield `the list of runs, which lacks ${unknown.runId}`;
  for (const { id, head, manifest } of runs) {
    const own = events.filter(({ runId }) => runId === id);
    if (own.at(-1)?.hash !== head) yield `the end of the journal of run ${id}`;
    const { digest: seal = null, ...content } = manifest ?? {};
    if (seal !== launchDigestOf(own) || (manifest && seal !== digest(content))) yield `the manifest of run ${id}`;
  }
  for (const { kind, payload } of events) {
    if (kind !== "request.closed") continue;
    const { id, kind: _kind, title, ...resolution } = payload;
    const decision = decisions.find((each) => each.id === id);
    if (
      !isDeepStrictEqual(
        [decision?.title, decision?.status, decision?.resolution],
        [title, resolution.status, resolution],
      )
    )
      yield `the decision on request ${id}`;
  }
  for (const [name, journaled] of Object.entries(events.reduce(withEntry, NO_EVIDENCE)))
    if (!isDeepStrictEqual(journaled, evidence[name as keyof typeof evidence]))
      yield `the ${name}, which the journal contradicts`;
  for (const name of PARTS) if (digest(receipt[name]) !== seals[name]) yield `the part "${name}", or its seal`;
  if (digest({ schema: receipt.schema, seals }) !== receipt.digest) yield "the digest";
}

function launchDigestOf(events: Event[]): string | null | undefined {
  return events
    .flatMap(({ kind, payload }) => {
      if (kind === "run.started") return [payload.launchDigest];
      return kind === "run.placed" || kind === "runtime.reprobed" ? [payload.manifest?.digest] : [];
    })
    .at(-1);
}
