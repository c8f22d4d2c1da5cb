import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "../../../scripts/temporal.mjs";
import { scratchFolder, until } from "../../support/scratch.ts";

const DEBIAN = "/usr/lib/postgresql";
const bin = join(DEBIAN, (existsSync(DEBIAN) && readdirSync(DEBIAN).at(-1)) || "", "bin");
// It refuses to run as root.
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

export function whyNoPostgres(): string | undefined {
  return existsSync(join(bin, "initdb")) ? undefined : "PostgreSQL is not installed: run `apt install postgresql`";
}

/** A server of the test's own, on loopback. */
export async function startPostgres() {
  const folder = scratchFolder();
  chmodSync(folder, 0o777);
  const options = { ...NOBODY, cwd: folder, env: { PGDATA: join(folder, "data") } };
  execFileSync(join(bin, "initdb"), ["--no-sync", "--auth=trust", "--username=tester"], options);
  const port = await freePort();
  const server = spawn(join(bin, "postgres"), ["-h", "127.0.0.1", "-p", String(port), "-k", ""], options);
  onTestFinished(async () => void (server.kill("SIGQUIT") && (await once(server, "exit"))));
  let log = "";
  server.stderr.on("data", (text) => (log += text));
  await until(() => log.includes("ready to accept connections"));
  return { port, psql: join(bin, "psql") };
}
