import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync, type DatabaseSyncInstance } from "#sqlite";
import { errorCode } from "../model/error.ts";

/** Runs `step` while no other holder of `file` runs. It is the kernel's file lock, so a killed holder frees it. */
export async function exclusively<T>(file: string, step: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  const lock = new DatabaseSync(file, { timeout: 0 });
  try {
    while (!tryLock(lock)) await sleep(10, undefined, { signal });
    return await step();
  } finally {
    lock.close();
  }
}

function tryLock(lock: DatabaseSyncInstance): boolean {
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return true;
  } catch (error) {
    if (errorCode(error) === "SQLITE_BUSY") return false;
    throw error;
  }
}
