import type { Event } from "./event.ts";
import type { Evidence } from "./evidence.ts";
import type { LaunchManifest } from "./manifest.ts";
import type { Request } from "./request.ts";
import type { Task } from "./task.ts";

export const RECEIPT_SCHEMA = "belay-receipt/v1";

export interface ReceiptParts {
  task: Pick<Task, "id" | "title" | "runtime" | "baseCommit" | "tree" | "changes" | "concerns">;
  /** `head` is the hash of the run's last event. */
  runs: { id: string; manifest: LaunchManifest | null; head: string }[];
  decisions: Request[];
  events: Event[];
  evidence: Evidence;
}

/** All of a task's evidence, in a form that can be checked without Belay's store. */
export interface Receipt extends ReceiptParts {
  schema: typeof RECEIPT_SCHEMA;
  /** The digest of each part. */
  seals: Record<keyof ReceiptParts, string>;
  /** Of the schema and the seals, and so of everything. */
  digest: string;
}

export type Verification =
  | { valid: true; digest: string; task: ReceiptParts["task"]; evidence: Evidence }
  /** `altered` names the first thing that does not fit. */
  | { valid: false; altered: string };
