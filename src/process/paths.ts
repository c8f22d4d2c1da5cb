import { accessSync, constants, realpathSync } from "node:fs";
import { resolve } from "node:path";

/** By their spelling alone. A folder contains itself. */
export function contains(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function isAccessible(path: string, right: "read" | "write"): boolean {
  try {
    accessSync(path, right === "read" ? constants.R_OK : constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Whether a path is in one of the folders, or leads there. */
export function isWithin(folders: string[], path: string): boolean {
  const spellings = (one: string): string[] => [resolve(one), realPath(one) ?? resolve(one)];
  return folders.flatMap(spellings).some((root) => spellings(path).some((one) => contains(root, one)));
}
