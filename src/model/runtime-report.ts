import type { Control, Model } from "./control.ts";
import type { Problem } from "./error.ts";
import type { RuntimeManifest } from "./manifest.ts";
import type { ApprovalPreset } from "./task.ts";

export interface RuntimeReport {
  id: string;
  /** The shortest name that `--runtime` takes for it. */
  name: string;
  tier: string;
  /** `ready` means that a session opened and somebody is signed in. `found` means only that the executable exists. */
  status: "ready" | "found" | "unsupported" | "missing";
  executable: string | null;
  /** Why it is not ready. */
  problem: Problem | null;
  manifest: RuntimeManifest | null;
  models: Model[];
  /** Of a new session. */
  controls: Control[];
  /** For each model, or for null if it lists none: why it cannot be used for Design, or null if it can. */
  design: { model: string | null; refusal: string | null }[];
  /** What each preset comes to on this runtime. */
  approvals: Record<ApprovalPreset, string>;
  /** What the agent does without asking, under every preset. */
  unasked: string;
}
