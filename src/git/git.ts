import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { ignore, trace } from "../diagnostics/log.ts";
import { BelayError } from "../model/error.ts";
import { releasePipes } from "./pipes.ts";

/** Where Git runs. Naming the Git directory keeps Git from following a `.git` file that an agent could rewrite. */
export interface GitPlace {
  path: string;
  gitDir?: string;
  /** Takes new objects, in place of the Git directory's own. LFS files go into `lfs` beside it. */
  objects?: string;
  /** An index of Belay's own, so that neither the user nor the agent ever meets its lock. */
  index?: string;
  /** Ends Git and the filters that it runs. */
  signal?: AbortSignal;
  env?: Record<string, string>;
}

interface GitOptions {
  input?: string | Readable;
  env?: Record<string, string>;
  /** `latin1` carries any bytes through a string unchanged, which file names need. */
  encoding?: "utf8" | "latin1";
  /** Exit codes besides 0 that are an answer and not a failure. */
  accept?: number[];
  /** For a step in the user's name or checkout, which follows their settings and variables. Hooks still stay off. */
  asUser?: boolean;
  /** More settings, each as `key=value`. */
  settings?: string[];
}

export const BYTES = { encoding: "latin1" } as const;

const toFlags = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);

const ALWAYS = toFlags([
  "core.hooksPath=/dev/null",
  "gc.auto=0",
  "maintenance.auto=false",
  "i18n.commitEncoding=UTF-8",
  "i18n.logOutputEncoding=UTF-8",
]);

// Settings that would run a program, or change which files and edits Git notices.
const FIXED_SETTINGS = toFlags([
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.ignoreStat=false",
  "core.fileMode=true",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.safecrlf=false",
  "core.quotePath=false",
  "core.attributesFile=/dev/null",
  "submodule.recurse=false",
  "diff.suppressBlankEmpty=false",
]);

// Git sets variables such as GIT_DIR for hooks and aliases. Only those that say where its own files are may pass.
const INHERITED = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|CEILING_DIRECTORIES|SSH|SSL_|LFS_)/;
const THE_USERS = /^GIT_(AUTHOR_|COMMITTER_|ASKPASS|CONFIG_(COUNT|KEY_|VALUE_))/;

export async function git(place: GitPlace, args: string[], options: GitOptions = {}): Promise<string> {
  return (await buffer(gitOutput(place, args, options))).toString(options.encoding);
}

/** The output as it comes, for what may be large. Git is ended if the reader stops early. */
export async function* gitOutput(place: GitPlace, args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
  const { input = "", encoding = "utf8", accept = [], asUser = false, settings = [] } = options;
  const own = toFlags([...settings, ...(place.objects ? [`lfs.storage=${lfsFolder(place.objects)}`] : [])]);
  const passes = (name: string): boolean => INHERITED.test(name) || (asUser && THE_USERS.test(name));
  // Objects and refs can be read without the files.
  const folder = place.gitDir && !existsSync(place.path) ? place.gitDir : place.path;
  place.signal?.throwIfAborted();
  const began = performance.now();
  const child = spawn("git", ["-C", folder, ...ALWAYS, ...(asUser ? [] : FIXED_SETTINGS), ...own, ...args], {
    // Out of the terminal's reach, so that Ctrl-C never leaves a step half done.
    detached: true,
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => passes(name))),
      LC_ALL: "C",
      GIT_TERMINAL_PROMPT: "0",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_DIR: place.gitDir,
      GIT_OBJECT_DIRECTORY: place.objects,
      GIT_WORK_TREE: place.gitDir && place.path,
      GIT_INDEX_FILE: place.index,
      GIT_OPTIONAL_LOCKS: place.index ? "1" : "0",
      ...place.env,
      ...options.env,
    },
  });
  const end = (): boolean =>
    child.exitCode === null && child.signalCode === null && process.kill(-(child.pid as number));
  place.signal?.addEventListener("abort", end);
  child.once("close", () => place.signal?.removeEventListener("abort", end));
  const exit = new Promise<number | null>((resolve, reject) => {
    child.once("close", resolve).once("error", (cause) => {
      const message = `Git could not be started: ${cause.message}.`;
      reject(new BelayError("git-missing", message, "install Git 2.38 or later, and put it on PATH.", { cause }));
    });
  });
  const ending = Promise.all([exit, text(child.stderr)]);
  // It is awaited below, unless the reader stops early.
  ending.catch(() => {});
  if (input === "") child.stdin.destroy();
  else if (typeof input === "string")
    child.stdin.on("error", ignore("Git's exit code says what went wrong")).end(input, encoding);
  else pipeline(input, child.stdin).catch(ignore("Git's exit code says what went wrong"));
  const stopReleasing = place.index ? releasePipes(place.path) : undefined;
  try {
    yield* child.stdout;
    const [code, complaint] = await ending;
    trace(() => `git ${args.join(" ")} (in ${folder}): code ${code}, ${Math.round(performance.now() - began)} ms`);
    if (code === 0 || (code !== null && accept.includes(code))) return;
    const message = `git ${args[0]} failed: ${complaint.trim() || "it was ended"}`;
    throw new BelayError("git-failed", message, "fix what Git reports, then try again.");
  } finally {
    stopReleasing?.();
    if (child.pid) end();
  }
}

export function lfsFolder(objects: string): string {
  return join(dirname(objects), "lfs");
}

/** The lines of a command's output. */
export async function gitLines(place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(place, args, options)).split("\n").slice(0, -1);
}

/** The input of a command that takes `--stdin`: all that the tips lead to, and the known ones do not. */
export function revisions(tips: string[], known: string[] = []): string {
  return [...tips, ...known.map((one) => `^${one}`)].map((line) => `${line}\n`).join("");
}

/** The output of a command that prints one line. */
export async function gitLine(place: GitPlace, args: string[], options?: GitOptions): Promise<string> {
  return (await git(place, args, options)).replace(/\n$/, "");
}

/** The records of a command that was given `-z`. */
export async function gitRecords(place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(place, args, options)).split("\0").slice(0, -1);
}

/** The value of one of the user's settings. */
export async function gitSetting(place: GitPlace, key: string, type?: "bool" | "path"): Promise<string | undefined> {
  const args = ["config", "-z", ...(type ? [`--type=${type}`] : []), "--get-all", key];
  const values = await gitRecords(place, args, { accept: [1], asUser: true });
  // Belay's own value for the hooks' folder is the last.
  return values.at(key === "core.hooksPath" ? -2 : -1);
}

export function joinRecords(records: string[]): string {
  return records.map((record) => `${record}\0`).join("");
}

/** For commits of Belay's own. The date is fixed too, so the same tree and parent always give the same commit. */
export const BELAY_IDENTITY: Record<string, string> = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Belay"],
    [`GIT_${role}_EMAIL`, "belay@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

export function commitTree(
  place: GitPlace,
  tree: string,
  parents: string | string[],
  message: string,
  identity = BELAY_IDENTITY,
): Promise<string> {
  const flags = [parents].flat().flatMap((parent) => ["-p", parent]);
  return gitLine(place, ["commit-tree", "--no-gpg-sign", ...flags, tree], { input: message, env: identity });
}
