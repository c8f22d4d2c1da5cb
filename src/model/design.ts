export type DesignOutcome = "ready" | "no-change" | "needs-attention" | "failed" | "cancelled";

export interface DesignPayloads {
  /** The agent has seen these files in the browser. */
  "design.opened": { tree: string };
  "design.judged": { outcome: DesignOutcome; reason: string | null; tree: string | null };
}

export interface Revision {
  /** From 1. */
  number: number;
  tree: string;
  at: string;
  /** What was asked for, or which revision was restored. */
  title: string;
}

export interface Design {
  id: string;
  title: string;
  runtime: string;
  /** Of the latest turn. Null while one is running or queued. */
  outcome: DesignOutcome | null;
  /** Why it is not `ready`. */
  reason: string | null;
  /** The number of the newest revision, which a turn that is not `ready` leaves as it was. */
  revision: number | null;
  revisions: Revision[];
  /** Of the newest revision, while the canvas is served. */
  url: string | null;
}
