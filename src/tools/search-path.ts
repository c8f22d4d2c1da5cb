import { realpathSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";

/** Whether a path is in one of the folders, or leads there. */
export function isWithin(folders: string[], path: string): boolean {
  const roots = folders.flatMap(spellings);
  return spellings(path).some((one) => roots.some((root) => `${one}/`.startsWith(`${root}/`)));
}

/** PATH without the entries in which an agent could have put a program. */
export function searchPath(agentFolders: string[]): string {
  const entries = (process.env.PATH ?? "").split(delimiter);
  // An empty PATH would mean the working directory.
  return entries.filter((entry) => isAbsolute(entry) && !isWithin(agentFolders, entry)).join(delimiter) || "/dev/null";
}

function spellings(path: string): string[] {
  try {
    return [resolve(path), realpathSync(path)];
  } catch {
    return [resolve(path)];
  }
}
