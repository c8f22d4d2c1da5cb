import type { Problem } from "./error.ts";
import type { RuntimeManifest } from "./manifest.ts";

export interface RuntimeReport {
  id: string;
  /** The shortest name that `--runtime` takes for it. */
  name: string;
  tier: string;
  /** `ready` means that a session opened and somebody is signed in. `found` means only that the executable exists. */
  status: "ready" | "found" | "missing";
  executable: string | null;
  /** Why it is not ready. */
  problem: Problem | null;
  manifest: RuntimeManifest | null;
  models: string[];
  efforts: string[];
}
