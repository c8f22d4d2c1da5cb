// The entry of the detached process that delivers one notification, which is its input. See `runs/notify.ts`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { readHomeSettings, resolveSettingsPath } from "./config/home-settings.ts";
import { ignore, logFile, logged, openLog } from "./diagnostics/log.ts";
import { restoreNodeOptions } from "./environment/node-options.ts";
import { errorCode } from "./model/error.ts";
import { describeExit } from "./model/wording.ts";
import { exitDetached } from "./process/exit.ts";
import { redactorFor } from "./runtimes/environment.ts";
import { fetchOutside } from "./sandbox/outgoing.ts";

const LIMIT_MS = 30_000;

restoreNodeOptions();
const home = process.argv[2] as string;
openLog({ file: logFile(home), redactor: redactorFor });
const settings = readHomeSettings(home);
const { command, url } = settings.notify;
const body = await text(process.stdin);
await Promise.all([
  command && run(command).catch(logged("notifying by command")),
  url && post(url).catch(logged("notifying by address")),
]);
exitDetached();

/** With no shell, and with the event on its input alone, so that its text stays text. */
async function run([program = "", ...args]: string[]): Promise<void> {
  const path = program.includes("/") ? resolveSettingsPath(settings, program) : program;
  const child = spawn(path, args, { stdio: ["pipe", "ignore", "ignore"], timeout: LIMIT_MS, killSignal: "SIGKILL" });
  child.stdin.on("error", ignore("a command need not read its input")).end(body);
  const [code, signal] = await once(child, "exit");
  if (code !== 0) throw new Error(`${program} ${describeExit(code, signal)}`);
}

/** An error names only the host, since the rest of such an address is often its secret. */
async function post(address: string): Promise<void> {
  const { host } = new URL(address);
  const request = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
    signal: AbortSignal.timeout(LIMIT_MS),
  };
  const { ok, status } = await fetchOutside(address, request).catch((error: unknown) => {
    throw new Error(`${host} cannot be reached (${errorCode((error as Error).cause) ?? (error as Error).name})`);
  });
  if (!ok) throw new Error(`${host} answered with status ${status}`);
}
