import { execFile } from "node:child_process";
import { constants, copyFileSync, existsSync, linkSync, mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";

/** Both clone where the file system can. Node's own copy is several times slower on a folder of dependencies. */
const FLAGS = process.platform === "darwin" ? ["-Rpc"] : ["-a", "--reflink=auto"];

/** Runs one of the system's own programs, whatever is on PATH. */
export async function runSystemProgram(
  name: string,
  args: string[],
  options: { signal?: AbortSignal | undefined; encoding?: "latin1" } = {},
): Promise<string> {
  const env = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin", LC_ALL: "C" };
  return (await promisify(execFile)(name, args, { encoding: "utf8", ...options, env, maxBuffer: 2 ** 28 })).stdout;
}

/** The same, for a search. What it could not read is left out, and finding nothing is no failure. */
export function searchWith(name: string, args: string[], options: { encoding?: "latin1" } = {}): Promise<string> {
  return runSystemProgram(name, args, options).catch((error: { stdout?: string; code?: unknown }) => {
    if (typeof error.code !== "number") throw error;
    return error.stdout ?? "";
  });
}

/** Copies a file, link or folder to a path that is free. */
export async function copyPath(from: string, to: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  await runSystemProgram("cp", [...FLAGS, from, to], { signal });
}

/** Adds what a cache lacks from another. A cache may miss anything, so a file that cannot be copied is left out. */
export async function topUp(from: string, to: string): Promise<void> {
  await searchWith("cp", [...FLAGS, "-n", `${from}/.`, to]);
}

export async function bytesIn(paths: string[]): Promise<number> {
  const lines = (await searchWith("du", ["-skx", ...paths])).match(/^\d+/gm) ?? [];
  return lines.reduce((sum, kilobytes) => sum + Number(kilobytes) * 1024, 0);
}

/** For a file that never changes. It is left out if the other place has one of that name. */
export function shareFile(from: string, to: string): void {
  if (existsSync(to)) return;
  mkdirSync(dirname(to), { recursive: true });
  try {
    linkSync(from, to);
  } catch {
    // A link cannot cross file systems.
    const partial = `${to}.${process.pid}`;
    copyFileSync(from, partial, constants.COPYFILE_FICLONE);
    renameSync(partial, to);
  }
}

/** Lets the owner list each folder, and with `files` also read each file. Git and `find` pass over the others. */
export async function openUp(folder: string, { files = false } = {}): Promise<void> {
  const closed = ["-type", "d", "!", "-perm", "-500", ...(files ? ["-o", "-type", "f", "!", "-perm", "-400"] : [])];
  await searchWith("find", [folder, "(", ...closed, ")", "-exec", "chmod", "u+rX", "{}", ";"]);
}
