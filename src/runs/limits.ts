// Stops a run before it takes the machine down. Measuring a run is costly, so that happens only when the machine's own
// gauges have moved far enough for it to be over a limit.
import { readFileSync, statfsSync } from "node:fs";
import { freemem, totalmem } from "node:os";
import { BelayError } from "../model/error.ts";
import type { Limits } from "../model/manifest.ts";
import { formatBytes } from "../model/wording.ts";
import { bytesIn } from "../process/copy.ts";
import { processes } from "../process/table.ts";
import type { ProcessTree } from "../process/tree.ts";

export const OVER_LIMIT = "resource-limit";

const LOOK_MS = 250;
/** Other programs move the gauges too, so a run is also measured this often. Those of macOS say little. */
const MEASURE_MS = process.platform === "darwin" ? 3000 : 15_000;
const MEMORY_SHARE = 0.75;
const MAX_PROCESSES = 4096;
const MAX_DISK_BYTES = 100 * 1024 ** 3;
const DISK_SHARE = 0.9;
const MIN_DISK_BYTES = 1024 ** 3;

interface Meter {
  name: keyof Limits;
  limit: number;
  /** Cheap, and rises at least as fast as the run's own use. */
  gauge(): number;
  measure(): Promise<number> | number;
  periodic: boolean;
  describe(amount: number): string;
}

/** `folders` are where the run writes, on the file system of `disk`. Returns the function that ends the watch. */
export function watchLimits(
  limits: Limits,
  { tree, disk, folders }: { tree: ProcessTree; disk: string; folders(): string[] },
  onPassed: (error: BelayError) => void,
): () => void {
  const free = (): number => {
    const { bavail, bsize } = statfsSync(disk);
    return bavail * bsize;
  };
  const members = (): number[] => tree.census().map(({ pid }) => pid);
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const meters: Meter[] = [
    {
      name: "memory",
      limit: limits.memory ?? memory * MEMORY_SHARE,
      gauge: () => -freemem(),
      measure: () => processes.memoryOf(members()),
      periodic: true,
      describe: (bytes) => `${formatBytes(bytes)} of memory`,
    },
    {
      name: "processes",
      limit: limits.processes ?? MAX_PROCESSES,
      gauge: threadCount,
      measure: () => members().length,
      periodic: true,
      describe: (count) => `${count} processes`,
    },
    {
      name: "disk",
      limit: limits.disk ?? Math.min(MAX_DISK_BYTES, Math.max(MIN_DISK_BYTES, free() * DISK_SHARE)),
      gauge: () => -free(),
      measure: () => bytesIn(folders()),
      periodic: false,
      describe: (bytes) => `${formatBytes(bytes)} of disk`,
    },
  ];
  const timers = meters.map((meter) => follow(meter, onPassed));
  return () => {
    for (const timer of timers) clearInterval(timer);
  };
}

function follow(meter: Meter, onPassed: (error: BelayError) => void): NodeJS.Timeout {
  const { name, limit, gauge, measure, periodic, describe } = meter;
  let last = { used: 0, lowest: gauge(), at: performance.now() };
  let measuring = false;
  const look = async (): Promise<void> => {
    const now = gauge();
    last.lowest = Math.min(last.lowest, now);
    const isDue = periodic && performance.now() - last.at > MEASURE_MS;
    // Half of what is left, because the gauges are rough.
    if (measuring || (!isDue && now - last.lowest < (limit - last.used) / 2)) return;
    measuring = true;
    last = { used: await measure(), lowest: now, at: performance.now() };
    measuring = false;
    if (last.used <= limit) return;
    const message = `The run was stopped: it took ${describe(last.used)}, and the limit is ${describe(limit)}.`;
    onPassed(
      new BelayError(OVER_LIMIT, message, `if the work needs that much, raise \`limits.${name}\` in your settings.`),
    );
  };
  // A folder that was removed under the run cannot be measured, and the run finds that out by itself.
  return setInterval(() => look().catch(() => (measuring = false)), LOOK_MS).unref();
}

/** macOS has no cheap count, so there processes are only measured now and then. Its own limit for a user is low. */
function threadCount(): number {
  return process.platform === "darwin" ? 0 : Number(/\/(\d+)/.exec(readFileSync("/proc/loadavg", "latin1"))?.[1]);
}
