import type { Problem } from "./error.ts";

/** A merge that has passed the gate and the hooks, with what another run needs to land it. */
export interface Place {
  /** The task's files, after the hooks. */
  tree: string;
  message: string;
  /** Those of its commits, by their ids. */
  messages: [id: string, message: string][];
  /** The commits that it had then. */
  heads: string[];
  /** From the run that checked it with others: it has landed, or this is why not. */
  verdict?: "landed" | Problem;
}
