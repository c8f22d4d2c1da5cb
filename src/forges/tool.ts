// A forge's own command-line tool, which has the user's sign-in, proxy and certificates.

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import which from "which";
import { parse } from "yaml";
import { ignore } from "../diagnostics/log.ts";
import { BelayError } from "../model/error.ts";
import { isObject, parseJson } from "../model/json.ts";
import { type Call, type Reply, signedOut, type Transport, unreachable } from "./api.ts";
import type { Host } from "./forge.ts";

const MAX_OUTPUT = 256 * 1024 * 1024;
const MAX_COMPLAINT = 300;
/** Between the looks at something that a forge works out in the background. */
const PAUSES_MS = [500, 1000, 2000, 4000];
/** Any of these would make the tool colour its output, or take its host from a repository. */
const UNSET = { CLICOLOR_FORCE: undefined, DEBUG: undefined, GIT_DIR: undefined };

export interface Tool {
  program: string;
  /** Such as "GitHub at github.com". */
  forge: string;
  /** The command that signs in to this host. */
  login: string;
  /** What chooses the host, and keeps the tool from prompting and calling home. */
  env: Record<string, string | undefined>;
  /** Those that the user has set for another of its hosts. */
  foreign?: string[];
  /** The variables that make it use this token for this host. */
  tokenEnv(token: string): Record<string, string>;
  /** The arguments of `api` that say where a path is. */
  locate(path: string): string[];
  isSignedOut(output: Output): boolean;
}

interface Output {
  code: number;
  output: string;
  complaint: string;
}

/**
 * Calls the API through the tool's `api` command, which sends each call once. The tools expand `:id` and `{owner}` in a
 * path, so each of its parts must be URL-encoded.
 */
export function toolTransport(tool: Tool, host: Host, signal: AbortSignal): Transport {
  const signIn = host.token ? `set ${host.token} to a valid token` : `run \`${tool.login}\``;

  async function send({ method, path, body }: Call): Promise<Reply> {
    const token = host.token && process.env[host.token];
    // The tool would fall back on a token that may be meant for another host.
    if (host.token && !token) throw signedOut(tool.forge, signIn);
    const foreign = [...(host.foreign ?? []), ...(tool.foreign ?? [])].map((name) => [name, undefined]);
    const signedIn = {
      ...tool,
      env: { ...tool.env, ...Object.fromEntries(foreign), ...(token ? tool.tokenEnv(token) : {}) },
    };
    const input = body === undefined ? "" : JSON.stringify(body);
    const args = ["api", "--include", `--method=${method}`, ...tool.locate(path)];
    if (input) args.push("--header=Content-Type: application/json", "--input=-");
    let result = await runTool(signedIn, args, input, signal);
    // A newer `gh` prints a coloured log only with this flag, which an older one refuses.
    if (method === "GET" && result.complaint.includes("--allow-escape-sequences"))
      result = await runTool(signedIn, [...args, "--allow-escape-sequences"], input, signal);
    const reply = replyIn(result.output);
    if (reply && !isCutOff(reply, result)) return reply;
    if (tool.isSignedOut(result)) throw signedOut(tool.forge, signIn);
    const complaint = result.complaint.replace(/\s+/g, " ").replace(/^ERROR |\.+$/g, "");
    throw unreachable(tool.forge, complaint.slice(0, MAX_COMPLAINT) || `${tool.program} gave no reply`);
  }

  return { name: tool.forge, signIn, pageSize: "per_page=100", send };
}

export function isInstalled(program: string): Promise<boolean> {
  return which(program, { nothrow: true }).then(Boolean);
}

export function configHome(): string {
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/** The first of the files that can be read. Asking the tool instead would make it create files. */
export function readToolSettings(paths: string[]): Record<string, unknown> {
  for (const path of paths) {
    try {
      const settings: unknown = parse(readFileSync(path, "utf8"), { logLevel: "error" });
      return isObject(settings) ? settings : {};
    } catch {
      // The tool is not set up there. The error is not logged, as it may quote a token.
    }
  }
  return {};
}

/** Whether a tool's setting, which may have a scheme and a path, is about `host` with its port. */
export function namesHost(setting: string | undefined, host: string): boolean {
  const [named = ""] = (setting ?? "")
    .toLowerCase()
    .replace(/^https?:\/\//, "")
    .split("/");
  return named !== "" && named === host.toLowerCase();
}

/** Looks again for a few seconds while the forge is still working something out. Returns the last look either way. */
export async function lookUntil<T>(
  look: () => Promise<T>,
  isKnown: (seen: T) => boolean,
  signal: AbortSignal,
): Promise<T> {
  let seen = await look();
  for (const pauseMs of PAUSES_MS) {
    if (isKnown(seen)) break;
    await sleep(pauseMs, undefined, { signal });
    seen = await look();
  }
  return seen;
}

/** It runs in no repository, so it reads nothing that an agent wrote. */
function runTool(
  { program, forge, login, env }: Tool,
  args: string[],
  input: string,
  signal: AbortSignal,
): Promise<Output> {
  const options = { cwd: "/", env: { ...process.env, ...UNSET, NO_COLOR: "1", ...env }, signal, maxBuffer: MAX_OUTPUT };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, output, complaint) => {
      const code = error ? error.code : 0;
      if (typeof code === "number") return resolve({ code, output, complaint: complaint.trim() });
      if (code !== "ENOENT")
        return reject(unreachable(forge, signal.aborted ? "it took too long" : `${program} was ended`));
      const message = `${forge} needs \`${program}\`, which is not installed.`;
      reject(new BelayError("forge-unavailable", message, `install it, and run \`${login}\`.`));
    });
    child.stdin?.on("error", ignore("its exit code says what went wrong")).end(input);
  });
}

/** Reads what `api --include` prints. Undefined if no reply came. */
function replyIn(output: string): Reply | undefined {
  const [head, status, lines = ""] = /^HTTP\/\S+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/.exec(output) ?? [];
  if (!head) return undefined;
  const headers = [...lines.matchAll(/^([\w-]+): ([ -~]*)/gm)].map(([, name = "", value = ""]): [string, string] => [
    name,
    value,
  ]);
  return { status: Number(status), headers: new Headers(headers), text: output.slice(head.length) };
}

/** A tool that fails after a success has lost the rest of it, unless it only reports the errors in a whole GraphQL reply. */
function isCutOff({ status, text }: Reply, { code }: Output): boolean {
  return code !== 0 && status < 300 && parseJson(text) === undefined;
}
