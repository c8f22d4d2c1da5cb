// What a worker and the board say to each other. Both must be the same version of Belay, so this is no public API.

import * as z from "zod";
import type { Landmarks } from "../git/landmarks.ts";
import { OWN_REF, STASH_LINE } from "../git/state.ts";
import type { GitState } from "../git/worktree.ts";
import type { Offer, RemoteTurn, Terms } from "../model/cluster.ts";
import type { Problem } from "../model/error.ts";
import type { Entry } from "../model/event.ts";
import type { RequestRecord } from "../model/request.ts";
import type { Assignment, Command, Conversation } from "../runs/port.ts";

export const WORKER_API = "/api/worker";
export const WORKER_HEADER = "belay-worker";
/** How long the board keeps a call for commands open. */
export const COMMAND_WAIT_MS = 10_000;

/** All that Temporal is told of a run. */
export interface Ticket {
  runId: string;
  taskId: string;
  /** Rises each time that the run is queued again, so that only the latest offer can be taken. */
  generation: number;
}

export const id = z.string().regex(/^[0-9a-z]{1,32}$/);
export const objectId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
export const largeHash = z.string().regex(/^[0-9a-f]{64}$/);
const refName = z
  .string()
  .regex(OWN_REF)
  .regex(/^[^\0\s]+$/);
export const gitState: z.ZodType<GitState> = z.strictObject({
  branch: refName.nullable(),
  commit: objectId.nullable(),
  refs: z.record(refName, objectId),
  merging: objectId.nullable(),
  merged: objectId.nullable(),
  operation: z.enum(["rebase", "bisect"]).nullable(),
  autostash: objectId.nullable(),
  stash: z.array(z.string().regex(STASH_LINE)),
  staged: z.array(z.string().regex(/^\d+ [0-9a-f]+ [0-3]\t[^\0]+$/)),
  submodules: z.record(
    z.string(),
    z.lazy(() => gitState),
  ),
});
export const WORKER_NAME = /^\w[\w.-]{0,62}$/;

const object = z.looseObject({});
const offer = z.object({ runtime: z.string(), operations: object, capabilityDigest: z.string() });
/** The board shows a next step as a button, so a worker can name only those that a run's own faults lead to. */
const next = z.object({
  operation: z.enum(["controls", "logs", "retry", "rm", "runtimes", "send", "show"]),
  input: z.object({ task: id.optional() }),
});
export const problem = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string(),
  next: next.optional().catch(undefined),
  option: z.string().regex(/^\w+$/).optional(),
  resetsAt: z.iso.datetime().optional(),
}) as z.ZodType as z.ZodType<Problem, Problem>;
export const outcome = z.object({
  state: z.enum(["completed", "failed", "interrupted", "recovery-required"]),
  stopReason: z.string().nullable(),
  error: problem.nullable(),
});
/** No worker speaks for a person, and none answers a question. */
const resolution = z.strictObject({
  status: z.enum(["approved", "rejected", "expired", "cancelled"]),
  by: z.enum(["preset", "policy", "belay"]),
  reason: z.string().optional(),
  option: z.int().optional(),
});
const request = z.looseObject({
  id,
  title: z.string(),
  digest: z.string(),
  kind: z.enum(["approval", "question", "form"]),
});
const entry = z.strictObject({
  kind: z.string(),
  payload: object,
  source: object.optional(),
  raw: z.unknown().optional(),
});
const checked = <T>(outline: z.ZodType): z.ZodType<T> => outline as z.ZodType<T>;

const write = z.discriminatedUnion("type", [
  z.object({ type: z.literal("entries"), entries: z.array(checked<Entry>(entry)) }),
  z.object({ type: z.literal("open"), request: checked<RequestRecord>(request), resolution: resolution.nullable() }),
  z.object({
    type: z.literal("close"),
    id,
    resolution: resolution.extend({ status: z.enum(["expired", "cancelled"]) }),
  }),
  z.object({ type: z.literal("steer"), id }),
]);
export type Write = z.infer<typeof write>;

export const HELLO = z.object({
  version: z.string(),
  name: z.string().regex(WORKER_NAME),
  said: z.enum(["online", "draining", "offline"]),
  offers: z.array(checked<Offer>(offer)),
  confines: z.boolean(),
  concurrency: z.int().positive(),
  /** Tasks whose worktrees it has, and would like to drop. */
  kept: z.array(id),
});
export type Hello = z.infer<typeof HELLO>;

export interface Welcome {
  /** The board's identity, which its queues are named after. */
  board: string;
  namespace: string;
  leaseMs: number;
  /** The worker's, made unique. */
  name: string;
  /** Those of `kept` that are removed or archived. */
  finished: string[];
}

/** The calls about one run, besides the files that pass between the two. */
export const RUN_CALLS = {
  take: z.object({}),
  /** `have` are commits that the worker holds. */
  pack: z.object({ have: z.array(objectId).max(100) }),
  /** Numbered from 1. A repeat does nothing. */
  write: z.object({ number: z.int().positive(), write }),
  /** `received` are the ids of commands that need not be given again. */
  commands: z.object({ received: z.array(id) }),
  fork: z.object({}),
  reply: z.object({}),
  settle: z.object({
    /** Null if the run's supervisor died. */
    outcome: outcome.nullable(),
    /** Holds the run's files, and its parent those that it began with. Null if they do not come back. */
    commit: objectId.nullable(),
    /** Its commits, branches and index. */
    state: gitState.nullable(),
    /** The worker itself has ended, or has lost its lease. */
    orphaned: z.boolean(),
  }),
};
export type Settlement = z.infer<typeof RUN_CALLS.settle>;

export interface RunReplies {
  take: Order;
  write: object;
  commands: Command[];
  fork: object;
  reply: { text: string };
  settle: { returned: boolean };
}

/** What a worker needs to carry a run. It names no path on the worker, and holds no variable's value. */
export interface Order extends Pick<Assignment, "job" | "branch" | "untouched" | "unmerged" | "isStacked"> {
  /** `path` is the main checkout on the board's machine, `shallow` where its history is cut off, and `excludes` its own ignore rules. */
  repository: { key: string; path: string; shallow: string; excludes: string };
  baseCommit: string;
  tree: string;
  state: GitState;
  landmarks: Landmarks;
  target: { name: string; tip: string } | null;
  /** All that the above name, in submodules too. `held` are the commits and trees among them. */
  objects: string[];
  held: string[];
  /** The commits that other runs are likely to build on too. */
  bases: string[];
  /** The hashes of the tree's Git LFS files. Null if the repository has none. */
  largeFiles: string[] | null;
  terms: Terms;
  turn: RemoteTurn;
  /** As stored. The exact one is in the conversation. */
  prompt: string;
  conversation: Conversation;
  /** Setup has passed on this worker. */
  prepared: boolean;
  /** An earlier run whose files never came back. */
  unreturned: string | null;
}

/** Temporal's task queues, for one board. */
export const queues = {
  board: (board: string): string => `belay-${board}`,
  runtime: (board: string, runtime: string): string => `belay-${board}-runtime-${runtime}`,
  worker: (board: string, worker: string): string => `belay-${board}-worker-${worker}`,
};
