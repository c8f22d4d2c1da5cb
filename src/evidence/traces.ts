import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { credentialTraces } from "../environment/credentials.ts";
import { removeFolder } from "../process/remove.ts";

/** npm, for one, writes a mirror's whole address to its logs and its index, which the agent could read in the cache. */
export async function removeTraces(cache: string): Promise<void> {
  const traces = credentialTraces(process.env);
  if (traces.length === 0 || !existsSync(cache)) return;
  const grep = spawn("/usr/bin/env", ["grep", "-rlF", "--null", "-f", "-", cache], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  grep.stdin.on("error", () => {}).end(traces.join("\n"));
  for (const file of (await text(grep.stdout)).split("\0").slice(0, -1)) removeFolder(file);
}
