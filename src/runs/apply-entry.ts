import { isDeepStrictEqual } from "node:util";
import { withEntry } from "../evidence/ledger.ts";
import type { Entry, EventKind } from "../model/event.ts";
import { isPlan } from "../model/job.ts";
import { givenTo, isGiven } from "../model/manifest.ts";
import { isOpen } from "../model/pull-request.ts";
import { getBatch, noteLanding, touchBatch, updateBatch } from "../store/batches.ts";
import { appendEvents, readPayloads } from "../store/events.ts";
import type { OfRun } from "../store/requests.ts";
import { dropRun, findRun, runsOf, settingsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { addWarnings, endCourse, getTask, moveBase, updateTask } from "../store/tasks.ts";
import { isSpent } from "./budget.ts";
import { forgetClaims, keepClaimsWithRun, restoreClaims, takeClaims } from "./claims.ts";
import { COMPLETED } from "./outcome.ts";

/** Intents and outcomes, which must survive a power cut. */
const DURABLE: EventKind[] = [
  "prompt.sent",
  "gateway.sent",
  "turn.ended",
  "setup.applied",
  "reasons.sent",
  "delivery.updated",
];

export function isDurable({ kind }: Entry): boolean {
  return DURABLE.includes(kind);
}

/** Journals redacted entries, and brings the rows that are read often up to date. Call it inside a transaction. */
export function record(store: Store, run: OfRun, entries: Entry[]): void {
  appendEvents(store, run, entries);
  // Most batches only stream, and bear on no row.
  if (entries.every(({ kind }) => kind.endsWith(".delta"))) return;
  const before = getTask(store, run.taskId).evidence;
  const evidence = entries.reduce(withEntry, before);
  if (evidence !== before) updateTask(store, run.taskId, { evidence });
  for (const entry of entries) applyEntry(store, run, entry);
}

function applyEntry(store: Store, { id, taskId }: OfRun, entry: Entry): void {
  const edits = (): boolean => findRun(store, id)?.job.purpose === "edit";
  switch (entry.kind) {
    case "run.placed": {
      const { manifest } = entry.payload;
      updateRun(store, id, { manifest });
      addWarnings(store, taskId, manifest.warnings);
      break;
    }
    case "runtime.reprobed":
      updateRun(store, id, { manifest: entry.payload.manifest });
      break;
    case "setup.finished":
      updateTask(store, taskId, { unmerged: 0 });
      break;
    case "setup.applied":
      updateTask(store, taskId, { unmerged: 0 });
      keepUsed(store, { id, taskId }, "setup");
      updateTask(store, taskId, { setupOn: [...getTask(store, taskId).setupOn, findRun(store, id)?.worker ?? null] });
      break;
    case "checks.started":
      keepUsed(store, { id, taskId }, "checks");
      break;
    case "reasons.kept":
      updateTask(store, taskId, { notes: [...getTask(store, taskId).notes, ...entry.payload.texts] });
      break;
    case "session.opened":
      updateRun(store, id, { sessionId: entry.source?.sessionId ?? null });
      break;
    case "prompt.sent":
      updateRun(store, id, { promptSent: 1 });
      break;
    case "usage.updated":
      if (entry.payload.cost) updateRun(store, id, { cost: entry.payload.cost });
      if (entry.payload.tokens) updateRun(store, id, { tokens: entry.payload.tokens });
      stopIfSpent(store, getTask(store, taskId).batch);
      break;
    case "controls.observed": {
      const task = getTask(store, taskId);
      const controls = { sessionId: entry.source?.sessionId ?? null, controls: entry.payload.controls };
      if (edits() && !isPlan(findRun(store, id)?.job) && !isDeepStrictEqual(controls, task.controls))
        updateTask(store, taskId, { controls, controlsRevision: task.controlsRevision + 1 });
      break;
    }
    case "steer.read":
      dropRun(store, { id: entry.payload.id, taskId });
      break;
    case "steer.returned":
      updateRun(store, entry.payload.id, { steer: null });
      break;
    case "turn.ended":
      updateRun(store, id, { outcome: entry.payload });
      if (edits() && entry.payload.state === "completed") {
        updateTask(store, taskId, { notes: [] });
        takeClaims(store, { id, taskId });
      }
      break;
    case "delivery.updated": {
      const { state, pullRequest } = entry.payload;
      if (state === "merged") {
        forgetClaims(store, taskId);
        if (entry.payload.branch === getTask(store, taskId).target) noteLanding(store, taskId, entry.payload.commit);
      }
      const hasEnded = findRun(store, id)?.job.purpose === "follow" && pullRequest && !isOpen(pullRequest);
      if (state === "merged" || hasEnded) endCourse(store, taskId);
      break;
    }
    case "run.ended": {
      const { tree } = entry.payload;
      keepClaimsWithRun(store, { id, taskId });
      if (tree && tree !== getTask(store, taskId).seen?.tree)
        updateTask(store, taskId, { seen: { tree, changed: true } });
      break;
    }
    case "tree.restored": {
      const { tree, baseCommit, needsSetup, conflicts, note, reverted } = entry.payload;
      const isRewind = findRun(store, id)?.job.purpose === "rewind" && !reverted;
      if (isRewind) restoreClaims(store, taskId, tree);
      // A rewind may have brought back what was reverted.
      const outdated = [note, ...(isRewind ? notesOfReverts(store, taskId) : [])];
      const { setupOn, notes } = getTask(store, taskId);
      // The files are in place, so a kill from here on must not make the run a failure.
      updateRun(store, id, { outcome: COMPLETED });
      moveBase(store, taskId, baseCommit);
      updateTask(store, taskId, {
        setupOn: needsSetup ? [] : setupOn,
        unmerged: conflicts.length > 0 ? 1 : 0,
        notes: [...notes.filter((earlier) => !outdated.includes(earlier)), note],
      });
      break;
    }
  }
}

/** The task's record has the setup that its worktree got, and the checks that its results are of. */
function keepUsed(store: Store, { id, taskId }: OfRun, part: "setup" | "checks"): void {
  const run = findRun(store, id);
  const used = run && settingsOf(run);
  if (!used) return;
  const { settings } = getTask(store, taskId);
  if (part === "setup") return void updateTask(store, taskId, { settings: { ...settings, setup: used.setup } });
  // A person may have taken one of the task's own checks away since the run began.
  const withdrawn = givenTo(used).checks?.filter((command) => !givenTo(settings).checks?.includes(command)) ?? [];
  const checks = used.checks.filter((check) => !isGiven(check) || !withdrawn.includes(check.command));
  updateTask(store, taskId, { settings: { ...settings, checks } });
}

function notesOfReverts(store: Store, taskId: string): string[] {
  const restored = runsOf(store, taskId).flatMap(({ id }) => readPayloads(store, id, "tree.restored"));
  return restored.flatMap(({ note, reverted }) => (reverted ? note : []));
}

/** From here no run of the batch starts, and the scheduler stops those that are live. */
function stopIfSpent(store: Store, id: string | null): void {
  const batch = id ? getBatch(store, id) : undefined;
  if (!batch || batch.stopped || !isSpent(store, batch)) return;
  updateBatch(store, batch.id, { stopped: "budget" });
  touchBatch(store, id);
}
