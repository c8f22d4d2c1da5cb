// pnpm records its store in `node_modules`, and refuses to work with another. Without mounts a sandbox's store is at
// another path than the user's, so the record names the one of whoever is about to use the worktree.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pnpmStore } from "../environment/ecosystems.ts";
import { ownStats } from "../process/paths.ts";
import { relocateFiles } from "./relocation.ts";

const RECORD = ["node_modules/.modules.yaml"];

export function pointAtOwnStore(worktree: string, upper: string): void {
  relocateFiles(worktree, worktree, RECORD, [[pnpmStore(), storeIn(upper)]]);
}

export function pointAtUsersStore(worktree: string, upper: string): void {
  relocateFiles(worktree, worktree, RECORD, [[storeIn(upper), pnpmStore()]]);
}

function storeIn(upper: string): string {
  return join(upper, "caches", "pnpm");
}

/** pnpm 12 takes its locks here, whatever TMPDIR says. Empty if someone else has made that folder. */
export function pnpmLocks(): string[] {
  const folder = `/tmp/pnpm-store-operation-locks-${process.getuid?.()}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = ownStats(folder);
  return stats?.isDirectory() && stats.uid === process.getuid?.() ? [folder] : [];
}
