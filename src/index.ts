import type { Actor } from "./model/actor.ts";
import type { Belay } from "./model/belay.ts";
import { Client } from "./operations/client.ts";
import { libraryOn, parseOpenOptions } from "./operations/library.ts";
import { defaultHome } from "./store/home.ts";
import { Store } from "./store/store.ts";

export type { Actor } from "./model/actor.ts";
export type { Batch, BatchTask } from "./model/batch.ts";
export type { Belay } from "./model/belay.ts";
export type { Course } from "./model/course.ts";
export type { DiffChoice } from "./model/diff.ts";
export { BelayError, type Problem } from "./model/error.ts";
export type { ErrorCode } from "./model/error-codes.ts";
export type { Event, EventKind, JournalEvent } from "./model/event.ts";
export type { Acceptance, Concern, Dated, Delivery, Finding, Proof, Review } from "./model/evidence.ts";
export type { LaunchManifest } from "./model/manifest.ts";
export type {
  AgentChoice,
  AttachmentSource,
  BatchOptions,
  CheckOptions,
  DeliveryOptions,
  EventOptions,
  ForkOptions,
  JournalOptions,
  PullRequestOptions,
  RaceOptions,
  RunOptions,
  SendOptions,
  TaskChange,
  TurnOptions,
} from "./model/options.ts";
export type { ForgeCheck, ForgeComment, IssueLink, PullRequest } from "./model/pull-request.ts";
export type { Receipt } from "./model/receipt.ts";
export type { Decision, Request, Resolution } from "./model/request.ts";
export type { Step } from "./model/step.ts";
export type {
  ApprovalPreset,
  Change,
  Check,
  Claims,
  Phase,
  Purpose,
  Removal,
  Run,
  RunState,
  RunSummary,
  SandboxMode,
  Task,
  Usage,
} from "./model/task.ts";

export interface OpenOptions {
  /** Who calls. The default is a person. An `agent` can start and read work, and can decide and deliver nothing. */
  actor?: Actor & { kind: "person" | "agent" };
}

/** Opens Belay's state, and creates it if need be. The default is `$BELAY_HOME`, or else `~/.belay`. */
export async function openHome(path: string = defaultHome(), options: OpenOptions = {}): Promise<Belay> {
  const { actor } = parseOpenOptions(options);
  return libraryOn(new Client(await Store.open(path), actor));
}
