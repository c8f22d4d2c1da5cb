import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ignore } from "../diagnostics/log.ts";
import { credentialTraces } from "../environment/credentials.ts";
import { contains } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { configuredPasswords } from "../sandbox/user-settings.ts";

/** npm, for one, writes a mirror's whole address to its logs, its index and its records, which agents could read in a layer. */
export async function removeTraces(layer: string): Promise<void> {
  const traces = [...credentialTraces(process.env), ...configuredPasswords()];
  if (traces.length === 0) return;
  const grep = spawn("/usr/bin/env", ["grep", "-rlF", "--null", "-f", "-", layer], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  grep.stdin.on("error", ignore("grep has found what it looks for, or failed")).end(traces.join("\n"));
  for (const file of (await text(grep.stdout)).split("\0").slice(0, -1)) {
    // An installer needs its records, and a cache can do without any entry.
    const kept =
      contains(join(layer, "tree"), file) && readFileSync(file, "latin1").replace(/(?<=:\/\/)[^/\s"']+@/g, "");
    removeFolder(file);
    if (kept && !traces.some((trace) => kept.includes(trace))) writeFileSync(file, kept, "latin1");
  }
}
