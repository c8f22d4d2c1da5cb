// What a worker may put in a journal. It reports a turn and its checks, and never a decision, an acceptance or a delivery.

import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { BelayError } from "../model/error.ts";
import type { Entry, EventKind } from "../model/event.ts";
import { SEVERITIES } from "../model/evidence.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import { termsNow } from "../runs/placement.ts";
import { lastEntry } from "../store/events.ts";
import { findRun, type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { id, objectId, outcome } from "./protocol.ts";

const object = z.looseObject;
const string = z.string;
const number = z.number;
const texts = z.array(string());
const text = object({ text: string() });
const other = object({});
const result = { failure: string().nullable(), durationMs: number() };
const toolCall = object({ toolCallId: string(), title: string(), paths: texts });
const review = { runtime: string(), tree: objectId };
const launch = object({
  manifest: object({
    digest: string(),
    warnings: texts,
    confined: z.boolean(),
    launcher: object({ runtime: string(), environment: object({ names: texts, sensitive: texts }) }),
    runtime: object({ operations: other }),
    workspace: object({ worktree: string() }),
    settings: other,
    sandbox: object({ policy: other }).nullable(),
  }),
});

/** Each with the fields that the store and the evidence rest on. Null for a kind that only the board may write. */
const REPORTED: Record<EventKind, z.ZodType | null> = {
  "run.placed": launch,
  "runtime.reprobed": launch,
  "sandbox.attested": other,
  "sandbox.blocked": object({ what: string(), hint: string() }),
  "network.judged": other,
  "setup.started": object({ command: string() }),
  "setup.output": text,
  "setup.finished": object(result),
  "setup.applied": object({ tree: objectId }),
  "setup.altered": object({ tree: objectId }),
  "reasons.sent": text,
  "reasons.kept": object({ texts }),
  "session.opened": other,
  "session.lost": other,
  "controls.observed": object({ controls: z.array(other) }),
  "prompt.sent": other,
  "message.delta": text,
  "thought.delta": text,
  "plan.updated": object({ entries: z.array(text) }),
  "tool.started": toolCall,
  "tool.updated": toolCall,
  "tool.finished": toolCall,
  "tool.output": text.extend({ toolCallId: string(), offset: number() }),
  "tool.diff": object({ toolCallId: string(), diffs: z.array(other) }),
  "usage.updated": object({
    tokens: object({ input: number(), output: number() }).nullish(),
    cost: object({ amount: number(), currency: string() }).nullish(),
  }),
  "goal.updated": other,
  "agent.notice": text,
  "agent.status": other,
  "commands.offered": object({ commands: z.array(object({ name: string(), description: string() })) }),
  "agent.unknown": object({ name: string() }),
  "agent.diagnostic": text,
  "agent.stderr": text,
  "silence.observed": object({ since: z.iso.datetime(), stderr: string() }),
  "silence.ended": other,
  "gateway.sent": other,
  "gateway.finished": other,
  "gateway.refused": other,
  "steer.accepted": object({ id }),
  "steer.read": object({ id }),
  "steer.returned": object({ id }),
  "turn.ended": outcome,
  "evidence.failed": object({ message: string() }),
  "checks.started": z.strictObject({ names: texts, tree: objectId.or(z.literal("")) }),
  "check.started": object({ name: string(), command: string() }),
  "check.output": text.extend({ name: string() }),
  "check.finished": object({ ...result, name: string(), tree: objectId, changedTree: z.boolean().optional() }),
  "base.checked": object({ name: string(), failed: z.boolean(), output: string() }),
  "checks.changed-tree": object({ paths: texts, tree: objectId, rerun: z.boolean() }),
  "repository.compared": object({ changed: texts }),
  "review.started": object(review),
  "review.finished": object({
    ...review,
    verdict: z.enum(["passed", "needs-changes", "inconclusive", "failed"]),
    summary: string(),
    findings: z.array(
      object({ severity: z.enum(SEVERITIES), title: string(), explanation: string(), dismissed: z.never().optional() }),
    ),
  }),
  "run.started": null,
  "run.ended": null,
  "run.stop-requested": null,
  "task.changed": null,
  "task.accepted": null,
  "review.stopped": null,
  "finding.dismissed": null,
  "operation.unsupported": null,
  "steer.sent": null,
  "request.opened": null,
  "request.closed": null,
  "trial.started": null,
  "trial.output": null,
  "trial.step": null,
  "proof.finished": null,
  "hooks.started": null,
  "hooks.output": null,
  "hooks.finished": null,
  "hooks.changed-tree": null,
  "delivery.updated": null,
  "tree.saved": null,
  "tree.restored": null,
  "preview.step": null,
  "preview.output": null,
  "preview.serving": null,
  "design.opened": null,
  "design.judged": null,
};

/** The board names the host itself, so that no worker can speak in another's name. */
const OBSERVED: EventKind[] = ["run.placed", "checks.started", "review.started", "review.finished"];

export function refused(what: string): BelayError {
  return new BelayError("forbidden", `The board refuses ${what} from this worker.`, "");
}

/** The entry as it is stored. */
export function admitEntry(store: Store, run: RunRecord, host: string, entry: Entry): Entry {
  const known = Object.hasOwn(REPORTED, entry.kind) && REPORTED[entry.kind]?.safeParse(entry.payload).success;
  if (!known || !belongsTo(store, run, entry)) throw refused(`this ${entry.kind} event`);
  return OBSERVED.includes(entry.kind) ? ({ ...entry, payload: { ...entry.payload, host } } as Entry) : entry;
}

function belongsTo(store: Store, run: RunRecord, { kind, payload }: Entry): boolean {
  switch (kind) {
    case "run.placed":
    case "runtime.reprobed":
      return keepsTerms(store, run, payload.manifest);
    case "steer.read":
    case "steer.returned": {
      const steer = findRun(store, payload.id);
      return steer?.taskId === run.taskId && steer.steer === "taken";
    }
    case "checks.started": {
      const names = run.remote?.settings.checks.map(({ name }) => name);
      return run.job.purpose === "edit" && isDeepStrictEqual(payload.names, names);
    }
    case "check.finished":
    case "base.checked":
    case "checks.changed-tree":
      // Or they would change the results of another host.
      return lastEntry(store, run.id, ["checks.started"]) !== undefined;
    case "review.started":
    case "review.finished":
      return run.job.purpose === "review" && payload.tree === run.job.tree;
    default:
      return true;
  }
}

/** Presets decide by the manifest, so it must hold the one that the person chose. */
function keepsTerms(
  store: Store,
  { taskId, remote }: RunRecord,
  { launcher, settings, sandbox }: LaunchManifest,
): boolean {
  const terms = termsNow(getTask(store, taskId), runsOf(store, taskId));
  const presets = remote?.readOnly
    ? ["deny"]
    : terms?.approvals
      ? [terms.approvals]
      : sandbox
        ? ["auto", "ask"]
        : ["ask"];
  return (
    launcher.runtime === remote?.runtime &&
    presets.includes(settings.approvals) &&
    (sandbox !== null || terms?.sandbox !== "required")
  );
}
