import { chmodSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import which from "which";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

/** What a machine's sandbox can do. The last is all that macOS has. */
export const ABILITIES = ["overlays", "mounts", "allow and deny"] as const;
export type Ability = (typeof ABILITIES)[number];

/** Changes a user's environment so that their machine has no more than this. */
export function limitTo(ability: Ability, env: Record<string, string>): void {
  if (ability === "allow and deny")
    env.BELAY_TEST_SANDBOX_EXEC = fileURLToPath(new URL("bin/sandbox-exec", import.meta.url));
  if (ability !== "mounts") return;
  const folder = scratchFolder();
  const refusal = 'case " $* " in *" --overlay"*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1 ;; esac';
  writeFiles(folder, { bwrap: `#!/bin/sh\n${refusal}\nexec ${which.sync("bwrap")} "$@"\n` });
  for (const path of [folder, join(folder, "bwrap")]) chmodSync(path, 0o755);
  env.PATH = `${folder}:${env.PATH}`;
}
