import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import which from "which";
import { quoteWords } from "../neutral.ts";

const REFUSAL = "Not run: OpenCode asks no permission for a line that names no program. Put `true;` in front of it.";

export interface GuardedShell {
  path: string;
  /** Lets the command through once. */
  admit(command: string): void;
}

/**
 * A script in front of the user's shell. It drops the server's password, with which the agent could answer its own
 * requests. Unless it is `open`, it runs only what was approved,
 * since OpenCode does not ask about a line such as `> file`.
 */
export function guardShell(
  preferred: string | undefined,
  env: Record<string, string>,
  { folder, open }: { folder: string; open: boolean },
): GuardedShell {
  // OpenCode refuses these two, and would fall back to a shell that is not guarded.
  const names = [preferred ?? "", "bash"].filter((name) => name && !["fish", "nu"].includes(basename(name)));
  const shell = names.map((name) => which.sync(name, { path: env.PATH, nothrow: true })).find(Boolean) ?? "/bin/sh";
  const script = `#!/bin/sh
unset OPENCODE_SERVER_PASSWORD OPENCODE_CONFIG_CONTENT OPENCODE_CONFIG_DIR OPENCODE_DISABLE_PROJECT_CONFIG
${env.XDG_CONFIG_HOME ? `XDG_CONFIG_HOME=${quoteWords([env.XDG_CONFIG_HOME])}` : "unset XDG_CONFIG_HOME"}
${open ? `exec ${quoteWords([shell])} "$@"` : ""}
for belay_file in ${quoteWords([folder])}/*.approved; do
  [ "$(cat "$belay_file" 2>/dev/null && echo .)" = "$2." ] || continue
  rm -f "$belay_file" 2>/dev/null
  exec ${quoteWords([shell])} "$@"
done
echo ${quoteWords([REFUSAL])} >&2
exit 126
`;
  // The name tells OpenCode which syntax the shell has.
  const path = join(folder, basename(shell));
  writeFileSync(path, script, { mode: 0o700 });
  return { path, admit: (command) => writeFileSync(join(folder, `${randomUUID()}.approved`), command) };
}
