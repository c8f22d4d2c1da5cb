import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { privatePath } from "./paths.ts";
import type { Store } from "./store.ts";

/**
 * A prompt or an answer may hold a secret that the agent must get exactly. It waits in a file of its own, and not in
 * SQLite, where erased text would linger in the log and in free pages.
 */
interface HeldFor {
  /** Of the run or the request. */
  id: string;
  taskId: string;
}

export interface HeldInput {
  text: string;
  /** The secrets in it. Whoever sends it may have another environment, and must still redact the agent's echo. */
  secrets: string[];
}

const pathOf = (store: Store, { id, taskId }: HeldFor): string => join(privatePath(store, taskId), "held", id);

export function holdInput(store: Store, owner: HeldFor, input: HeldInput): void {
  const path = pathOf(store, owner);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, JSON.stringify(input), { mode: 0o600, flush: true });
  const folder = openSync(dirname(path), "r");
  fsyncSync(folder);
  closeSync(folder);
}

export function readHeldInput(store: Store, owner: HeldFor): HeldInput {
  return JSON.parse(readFileSync(pathOf(store, owner), "utf8"));
}

export function eraseHeldInput(store: Store, owner: HeldFor): void {
  rmSync(pathOf(store, owner), { force: true });
}
