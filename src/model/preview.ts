import type { Problem } from "./error.ts";

/** One command of a recipe. */
export interface PreviewStep {
  name: string;
  /** A job must succeed. A service must become ready, and keep running. */
  type: "job" | "service";
  run: string;
  cwd: string;
  env: Record<string, string>;
  needs: string[];
  /** A service with neither is ready once its port takes a connection. */
  ready: { http: string | null; command: string | null };
  timeoutMs: number;
}

export interface Recipe {
  steps: PreviewStep[];
  /** The service that the preview's address leads to. */
  open: string;
  /** Covers all of the above, and so no comment or layout. */
  digest: string;
}

export type StepStatus = "waiting" | "running" | "ready" | "succeeded" | "failed" | "stopped";

export interface PreviewPayloads {
  "preview.step": { name: string; status: StepStatus };
  "preview.output": { name: string; text: string };
  "preview.serving": { url: string };
}

export interface StepReport {
  name: string;
  status: StepStatus;
  /** The end of its output. */
  output: string;
}

export interface Preview {
  taskId: string;
  /** Of the latest start. After one that `failed`, an earlier one may still serve. */
  state: "stopped" | "starting" | "serving" | "failed";
  /** Null unless something serves. */
  url: string | null;
  /** The task's files have changed since those that are served. */
  stale: boolean;
  error: Problem | null;
  /** It runs in a sandbox. */
  confined: boolean;
  steps: StepReport[];
  /** Those of an earlier start that still serves. */
  earlierSteps: StepReport[];
  /** The ids of what it asks of a person, such as leave to reach a local address. */
  requests: string[];
}

export interface RecipeReport {
  file: string;
  /** Null if there is no such file. */
  recipe: Recipe | null;
  approved: boolean;
}

export interface RecipeDraft {
  yaml: string;
  /** The agent's assumptions and open points. */
  notes: string;
  /** Why it cannot be accepted as it is. */
  problem: Problem | null;
}
