import type { Server } from "node:net";
import type { RequestLedger } from "../approvals/broker.ts";
import type { RunPlaces } from "../evidence/command.ts";
import type { Listing } from "../evidence/held-back.ts";
import type { Worktree } from "../git/worktree.ts";
import type { LayerPlaces } from "../layers/layers.ts";
import type { Revision } from "../model/design.ts";
import type { Entry } from "../model/event.ts";
import type { Delivery, Evidence } from "../model/evidence.ts";
import type { DeliveryJob, Job } from "../model/job.ts";
import type { EnvironmentContract, LaunchManifest, RuntimeManifest, TaskSettings } from "../model/manifest.ts";
import type { Place } from "../model/merge-queue.ts";
import type { Resolution } from "../model/request.ts";
import type { Task } from "../model/task.ts";
import type { TaskKind } from "../model/task-kinds.ts";
import type { Bell } from "../process/bell.ts";
import type { PromptPart } from "../runtimes/adapter.ts";

/** What a person sent, exactly. */
export interface Message {
  parts: PromptPart[];
  /** To redact, if the agent repeats them. */
  secrets: string[];
}

/** What the store knows of a turn. */
export interface Conversation {
  message: Message;
  /** The session to resume or fork. */
  sessionId: string | null;
  /** Where the session to fork has worked so far. */
  forkedIn: string | undefined;
  /** What a new session must be told to take that one's place. Null if none can. */
  recap: PromptPart[] | null;
  /** What the session's earlier runs cost. */
  sessionCost: number;
  /** What happened to the task that the agent does not know of. */
  notes: string[];
}

export interface Turn extends Conversation {
  manifest: LaunchManifest;
  /** For the adapter's own files. */
  scratch: string;
  /** Where the agents of all tasks write. */
  agentFolders: string[];
}

/** Everything that a supervisor is told about its run. */
export interface Assignment {
  runId: string;
  taskId: string;
  kind: TaskKind;
  job: Job;
  worktree: Worktree;
  branch: string | null;
  settings: TaskSettings;
  /** The runtime's, also for a run without an agent: a check may print a key that the agent left in a file. */
  environment: Omit<EnvironmentContract, "id">;
  /** Those in the runtime's own files, for the same reason. */
  secrets?: string[] | undefined;
  listing: Listing;
  /** Of the run, or for one without an agent, of the task's last turn. */
  launchDigest: string;
  /** Belay's home. */
  home: string;
  places: RunPlaces & LayerPlaces;
  /** No agent has had a hand in the worktree's files. */
  untouched: boolean;
  /** The user's uncommitted work that the task starts from, until an agent has had a turn. */
  usersTree?: string | undefined;
  /** It builds on other agents' work, which is not the user's until the target has it. */
  isStacked?: boolean | undefined;
  /** The worktree has yet to get what setup makes. */
  needsSetup: boolean;
  /** Files have conflict markers, so setup cannot pass until the agent has had its turn. */
  unmerged: boolean;
  /** Null for a run without an agent. */
  turn: Turn | null;
}

export type Command =
  | { type: "stop" }
  | { type: "resolve"; id: string; resolution: Resolution; secrets: string[] }
  | { type: "steer"; id: string; message: Message };

/**
 * A run's only way to its own records, here or from a worker. Every write carries the run's generation, and rejects with `fenced` once the
 * run has ended or changed hands.
 */
export interface RunPort extends RequestLedger {
  /** The run's state follows from its entries. Those that state an intent or a result are on the disk on return. */
  append(entries: Entry[]): Promise<void>;
  /** A resolution or a steer is given once, and a steer only if `steerable`. A stop is given for as long as the run lasts. */
  takeCommands(steerable: boolean): Promise<Command[]>;
  /** Rings when there may be new commands. */
  readonly bell: Bell;
  /** Probes the runtime afresh, and replaces its cached manifest. */
  reprobe(manifest: LaunchManifest, signal: AbortSignal): Promise<RuntimeManifest>;
  /** Rejects if the conversation that was just forked had gone on since the task was. */
  confirmFork(): Promise<void>;
  /** The agent's answer, as it was stored. */
  reply(): Promise<string>;
  /** The ports of this machine on which a board listens now. */
  boardPorts(): Promise<number[]>;
  /** Null on a worker, which takes only the jobs that do without it. */
  readonly home: HomePort | null;
}

/** What the jobs that run only beside the store need of it: proofs, deliveries, designs and previews. */
export interface HomePort {
  /** The task's, as far as the journal is flushed. */
  evidence(): Evidence;
  /** Every state that the task's deliveries have had, oldest first. */
  deliveries(): Delivery[];
  view(): Promise<Task>;
  /** Whether Belay follows the task's pull request. */
  isFollowing(): boolean;
  /** Starts the runs that wait for room. */
  startWaiting(): Promise<void>;
  readonly queue: MergeQueue;
  /** Those of the design that the run works on or serves, oldest first. */
  revisions(): Revision[];
  /** The files of the task that a preview shows. */
  previewed(): { worktree: Worktree; layers: string } | null;
  /** Listens on the port of the run's preview or canvas, and stops an earlier run that has it. */
  takePort(server: Server, signal: AbortSignal): Promise<number>;
}

/** A merge that is ready, as the run at the head of the queue needs it. */
export interface Waiting {
  runId: string;
  taskId: string;
  branch: string | null;
  worktree: Worktree;
  job: Job & DeliveryJob;
  place: Place;
  deliveries: Delivery[];
  /** The tasks that it builds on, and that are not merged. */
  parents: string[];
}

/** The run at the head of the queue checks and lands those behind it along with its own task. */
export interface MergeQueue {
  /** Resolves once another run has a verdict on this one, or else once it is at the head. */
  enter(place: Place, signal: AbortSignal): Promise<Place["verdict"]>;
  /** This run and those behind it, in order, once all that are there now have had their hooks. */
  waiting(signal: AbortSignal): Promise<Waiting[]>;
  /** Stores each one's intent to land, all or none. False if one of them has left the queue. */
  intend(landings: [runId: string, delivery: Delivery][]): boolean;
  judge(runId: string, verdict: NonNullable<Place["verdict"]>): void;
  /** Resolves once no other run is about to move the branch for this one. */
  settled(): Promise<void>;
}

export function homeOf({ port }: { port: RunPort }): HomePort {
  if (!port.home) throw new Error("This job cannot run on a worker");
  return port.home;
}
