// What the API answers. The build turns these types into the schemas of its OpenAPI document.

import type { Cluster } from "../model/cluster.ts";
import type { ControlSet } from "../model/control.ts";
import type { Design } from "../model/design.ts";
import type { ChangedFile, Comment } from "../model/diff.ts";
import type { Discussion } from "../model/discussion.ts";
import type { Health, Problem } from "../model/error.ts";
import type { JournalEvent, PlanEntry } from "../model/event.ts";
import type { RuntimeManifest } from "../model/manifest.ts";
import type { Preview, RecipeDraft, RecipeReport } from "../model/preview.ts";
import type { Receipt } from "../model/receipt.ts";
import type { FileDiff, Request } from "../model/request.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import type {
  ApprovalPreset,
  CheckCommand,
  Conflict,
  RankedTask,
  Reclaimed,
  Refinement,
  Removal,
  SandboxMode,
  Task,
  TaskKind,
} from "../model/task.ts";

/** A task as the store alone knows it. It has no evidence, because that is judged against the worktree. */
export interface Card
  extends Pick<
    Task,
    | "id"
    | "title"
    | "runtime"
    | "repository"
    | "phase"
    | "busy"
    | "race"
    | "after"
    | "run"
    | "usage"
    | "remote"
    | "silence"
  > {
  /** Only a `task` is on the board. The others hold the runs of designs, discussions and previews. */
  kind: TaskKind;
  /** The discussion that it speaks in, or the task or design that it serves. */
  owner: string | null;
  model: string | null;
  /** What its live run is doing. A tool's title is the agent's own word. */
  activity: string | null;
  /** The ids of its pending requests. */
  requests: string[];
  /** What went wrong in its last run, until the task moves on or the person dismisses it. */
  trouble: (Problem & { runId: string; kind: "failed" | "recovery-required" | "checks-failed" }) | null;
  /** Higher for a newer task. */
  position: number;
}

export interface CardChange {
  id: string;
  /** Null once the task is removed. */
  card: Card | null;
}

export interface TaskDetail extends Task {
  /** The agent's own, from its latest turn. */
  plan: PlanEntry[];
  /** What its agent could do in its latest turn. */
  operations: RuntimeManifest["operations"] | null;
  approvals: ApprovalPreset;
  model: string | null;
  effort: string | null;
  commands: CheckCommand[];
}

export interface Setup {
  /** The one that the board was started in, then those of recent tasks. */
  repositories: string[];
  runtimes: { id: string; name: string; installed: boolean }[];
  /** Remote runs are set up. */
  cluster: boolean;
  defaults: { runtime: string | null; approvals: ApprovalPreset | null; sandbox: SandboxMode };
}

export interface RepositoryReport {
  path: string;
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Most recently changed first. */
  branches: string[];
  checks: string[];
}

type Done = Record<string, never>;

export interface Replies {
  "GET /openapi.json": object;
  "POST /token": { token: string };
  "GET /setup": Setup;
  "GET /repository": RepositoryReport;
  "GET /runtimes/{runtime}": RuntimeReport;
  "GET /sandbox": Health;
  "GET /cluster": Cluster;
  "GET /cards": { cards: Card[]; cursor: number };
  "GET /changes": CardChange;
  "GET /events": JournalEvent;
  "GET /conflicts": Conflict[];
  "GET /inbox": Request[];
  "POST /requests/{request}/decision": Request;
  "POST /refinements": Refinement;
  "POST /races": Task[];
  "POST /gc": Reclaimed;
  "GET /tasks": Task[];
  "POST /tasks": Task;
  "GET /tasks/{task}": Task;
  "GET /tasks/{task}/detail": TaskDetail;
  "DELETE /tasks/{task}": Removal;
  "GET /tasks/{task}/brief": Task;
  "GET /tasks/{task}/events": { events: JournalEvent[]; earlier: boolean };
  "GET /tasks/{task}/tool-call": { output: string; diffs: FileDiff[] };
  "GET /tasks/{task}/check-output": { name: string; output: string }[];
  "GET /tasks/{task}/diff": { files: ChangedFile[]; redacted: boolean };
  "GET /tasks/{task}/blobs/{blob}": { text: string };
  "PUT /tasks/{task}/viewed": Done;
  "GET /tasks/{task}/comments": Comment[];
  "POST /tasks/{task}/comments": Comment;
  "DELETE /tasks/{task}/comments/{comment}": Done;
  "GET /tasks/{task}/controls": ControlSet;
  "PUT /tasks/{task}/controls": ControlSet;
  "GET /tasks/{task}/rank": RankedTask[];
  "GET /tasks/{task}/receipt": Receipt;
  "PUT /tasks/{task}/prompt": Done;
  "PUT /tasks/{task}/dismissed": Done;
  "POST /tasks/{task}/start": Task;
  "POST /tasks/{task}/send": Task;
  "POST /tasks/{task}/retry": Task;
  "POST /tasks/{task}/stop": Task;
  "POST /tasks/{task}/fork": Task;
  "POST /tasks/{task}/set": Task;
  "POST /tasks/{task}/rewind": Task;
  "POST /tasks/{task}/update": Task;
  "POST /tasks/{task}/check": Task;
  "POST /tasks/{task}/review": Task;
  "POST /tasks/{task}/accept": Task;
  "POST /tasks/{task}/merge": Task;
  "POST /tasks/{task}/pr": Task;
  "POST /tasks/{task}/follow": Task;
  "GET /tasks/{task}/recipe": RecipeReport;
  "PUT /tasks/{task}/recipe": RecipeReport;
  "POST /tasks/{task}/recipe-draft": RecipeDraft;
  "GET /tasks/{task}/preview": Preview;
  "POST /tasks/{task}/preview": Preview;
  "DELETE /tasks/{task}/preview": Preview;
  "DELETE /tasks/{task}/preview/start": Preview;
  "GET /discussions": Discussion[];
  "POST /discussions": Discussion;
  "GET /discussions/{discussion}": Discussion;
  "DELETE /discussions/{discussion}": Done;
  "POST /discussions/{discussion}/stop": Discussion;
  "GET /designs": Design[];
  "POST /designs": Design;
  "GET /designs/{design}": Design;
  "POST /designs/{design}/canvas": Design;
  "POST /designs/{design}/restore": Design;
  "GET /designs/{design}/export": { zip: string };
  refusal: { error: Problem };
}
