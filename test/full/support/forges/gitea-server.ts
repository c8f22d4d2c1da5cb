// A real Gitea on loopback, with nothing turned on that would reach further.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { DatabaseSync } from "@photostructure/sqlite";
import { onTestFinished } from "vitest";
import { scratchFolder, until, writeFiles } from "../../../support/scratch.ts";
import { FORGE_PROGRAMS } from "./front.ts";
import type { Person } from "./rig.ts";

const PROGRAM = join(FORGE_PROGRAMS, "gitea");
export const PASSWORD = "made-up-password";

/** `operator` administers the whole server. */
export type Account = Person | "operator";

/** Resolves to the reply's JSON, and rejects a failure. The path is below `/api/v1`. */
export type Ask = Awaited<ReturnType<typeof startGitea>>["ask"];

/** A database with Gitea's tables, the operator and the user. Making it is slow, so the tests of a process share it. */
let template: Promise<Buffer> | undefined;

/** `rootUrl` is the address that it gives as its own. It ends with the test. */
export async function startGitea(rootUrl: string) {
  template ??= prepareDatabase();
  const database = await template;
  const folder = scratchFolder();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  writeFiles(folder, { "app.ini": settings(folder, port, rootUrl), "gitea.db": database });
  const child = spawn(PROGRAM, ["web", "--config", join(folder, "app.ini")], { ...within(folder), detached: true });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const exited = once(child, "exit");
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  onTestFinished(async () => {
    // Its group has the Git processes too.
    if (isRunning()) process.kill(-child.pid, "SIGKILL");
    await exited;
  });
  await until(() => {
    if (!isRunning()) throw new Error(`Gitea did not start:\n${output}`);
    return fetch(`${url}/api/v1/version`).then(
      ({ ok }) => ok,
      () => false,
    );
  });

  async function ask(account: Account, call: string, body?: unknown) {
    const [method, path] = call.split(" ");
    const headers = { authorization: `Basic ${btoa(`${account}:${PASSWORD}`)}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${call} gave ${response.status}: ${text}\n${output}`);
    return text ? JSON.parse(text) : undefined;
  }
  return { url, ask, bare: (project: string) => join(folder, "repositories", `${project}.git`) };
}

async function prepareDatabase() {
  const folder = scratchFolder();
  writeFiles(folder, { "app.ini": settings(folder, 1, "http://127.0.0.1:1") });
  const run = (...args: string[]) =>
    promisify(execFile)(PROGRAM, [...args, "--config", join(folder, "app.ini")], within(folder));
  await run("migrate");
  const create = (name: string, ...flags: string[]) =>
    run(
      "admin",
      "user",
      "create",
      "--username",
      name,
      "--email",
      `${name}@example.com`,
      "--password",
      PASSWORD,
      ...flags,
    );
  await create("operator", "--admin");
  await create("me", "--must-change-password=false");
  // Every rig calls the user so, but Gitea gives that name to no new account.
  const database = new DatabaseSync(join(folder, "gitea.db"));
  database.exec("UPDATE user SET name = 'user', lower_name = 'user' WHERE name = 'me'");
  database.close();
  return readFileSync(join(folder, "gitea.db"));
}

function within(folder: string) {
  const env = { PATH: "/usr/bin:/bin", HOME: folder, USER: userName(), GITEA_WORK_DIR: folder, TMPDIR: folder };
  return { cwd: folder, env };
}

function userName() {
  try {
    return userInfo().username;
  } catch {
    // The account has no entry, so Gitea goes by `USER`.
    return "tester";
  }
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function settings(folder: string, port: number, rootUrl: string) {
  const secret = "made-up-secret".padEnd(43, "A");
  return `
RUN_USER = ${userName()}
WORK_PATH = ${folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${rootUrl}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = MEMORY
SQLITE_TIMEOUT = 30000
[repository]
ROOT = ${folder}/repositories
DEFAULT_BRANCH = trunk
[repository.signing]
SIGNING_KEY = none
[security]
INSTALL_LOCK = true
SECRET_KEY = ${secret}
INTERNAL_TOKEN = ${secret}
PASSWORD_HASH_ALGO = pbkdf2$1$16
DISABLE_WEBHOOKS = true
[oauth2]
ENABLED = false
JWT_SECRET = ${secret}
[api]
MAX_RESPONSE_ITEMS = 5
DEFAULT_PAGING_NUM = 5
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Error
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[i18n]
LANGS = en-US
NAMES = English
${["cron", "cron.update_checker", "mailer", "federation", "mirror", "packages"].map((name) => `[${name}]\nENABLED = false`).join("\n")}
`;
}
