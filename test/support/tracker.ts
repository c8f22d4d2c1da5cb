import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { scratchFolder } from "./scratch.ts";

export const TOOL_SERVER = fileURLToPath(new URL("tool-server.mjs", import.meta.url));

/** The test's MCP server, and what it was asked. See tool-server.mjs for its tools. */
export function createTracker(folder = scratchFolder()) {
  const file = join(folder, "log.jsonl");
  const args = [TOOL_SERVER, "--log", file];
  const log = () =>
    (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []).map((line) => JSON.parse(line));
  return {
    log,
    calls: () => log().flatMap(({ tool }) => tool ?? []),
    stdio: { command: process.execPath, args },
    /** Serves on loopback, in the network that `prefix` enters, and returns its origin. */
    async listen(prefix: string[] = []): Promise<string> {
      const [command, ...rest] = [...prefix, process.execPath, ...args, "--listen"];
      const child = spawn(command, rest, { env: {}, stdio: ["pipe", "pipe", "inherit"] });
      const closed = once(child, "close");
      onTestFinished(() => child.stdin.on("error", () => {}).end() && closed);
      return (await once(createInterface(child.stdout), "line"))[0];
    },
  };
}
