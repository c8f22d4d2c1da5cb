import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** A process id alone can be reused. With its start time it names one process. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

export interface ProcessEntry extends ProcessIdentity {
  parent: number;
  /** The session on Linux, the process group on macOS. */
  family: number;
}

interface ProcessTable {
  /** Undefined for a process that is gone or only waits to be reaped. */
  get(pid: number): ProcessEntry | undefined;
  /** Every live process, and whether its environment holds the given `NAME=value`. */
  list(variable: string): (ProcessEntry & { marked: boolean })[];
  /** In bytes, with what they share counted once where the system can tell. */
  memoryOf(pids: number[]): number;
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    // The process has ended, or belongs to someone else.
    return "";
  }
}

let bootId: string | undefined;

const linux: ProcessTable = {
  get(pid) {
    const stat = readProc(`${pid}/stat`);
    // The name in brackets may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // The state is that of the main thread. Until the others have ended too, the process holds its files and locks.
    const threads = Number(fields[17]) - (/[ZX]/.test(fields[0] ?? "") ? 1 : 0);
    // One that is reaped while this is read may still be called running, with no thread and no session.
    if (!(threads > 0)) return undefined;
    // Start times count from boot, so they repeat after a restart.
    bootId ??= readProc("sys/kernel/random/boot_id").slice(0, 8);
    return { pid, parent: Number(fields[1]), family: Number(fields[3]), started: `${bootId}.${fields[19]}` };
  },
  list: (variable) =>
    readdirSync("/proc")
      .filter((name) => /^\d+$/.test(name))
      .flatMap((name) => linux.get(Number(name)) ?? [])
      .map((entry) => ({ ...entry, marked: readProc(`${entry.pid}/environ`).split("\0").includes(variable) })),
  memoryOf: (pids) =>
    kilobytesIn(
      pids.map((pid) => readProc(`${pid}/smaps_rollup`)).join(""),
      /(?<=^(Pss_Anon|Pss_Shmem|SwapPss): +)\d+/gm,
    ),
};

function kilobytesIn(text: string, amounts: RegExp): number {
  return (text.match(amounts) ?? []).reduce((sum, kilobytes) => sum + Number(kilobytes) * 1024, 0);
}

const PS_COLUMNS = ["-ww", "-o", "pid=,ppid=,pgid=,state=,lstart=,command="];
const PS_OPTIONS = { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" }, maxBuffer: 2 ** 28 } as const;

/** Reads the output of macOS `ps`, in which `-E` puts the environment after the command. */
export function parsePs(output: string, variable = ""): (ProcessEntry & { marked: boolean })[] {
  return output.split("\n").flatMap((line) => {
    const match = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+([^Z\s]\S*)\s+(\w{3} \w{3} +\d+ [\d:]{8} \d{4})(.*)$/.exec(line);
    if (!match) return [];
    const [, pid, parent, family, , started = "", command = ""] = match;
    return {
      pid: Number(pid),
      parent: Number(parent),
      family: Number(family),
      started: String(Date.parse(`${started} UTC`)),
      marked: command.split(" ").includes(variable),
    };
  });
}

const darwin: ProcessTable = {
  get: (pid) => parsePs(spawnSync("/bin/ps", [...PS_COLUMNS, "-p", String(pid)], PS_OPTIONS).stdout)[0],
  list: (variable) => parsePs(execFileSync("/bin/ps", ["-axE", ...PS_COLUMNS], PS_OPTIONS), variable),
  memoryOf: (pids) => kilobytesIn(spawnSync("/bin/ps", ["-o", "rss=", "-p", pids.join()], PS_OPTIONS).stdout, /\d+/g),
};

export const processes: ProcessTable = process.platform === "darwin" ? darwin : linux;

/** A process that has already ended gets an identity that matches no live one. */
export function identify(pid: number): ProcessIdentity {
  return { pid, started: processes.get(pid)?.started ?? "ended" };
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return processes.get(pid)?.started === started;
}
