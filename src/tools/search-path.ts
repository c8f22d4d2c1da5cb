import { delimiter, isAbsolute } from "node:path";
import { isWithin } from "../process/paths.ts";

/** PATH without the entries in which an agent could have put a program. */
export function searchPath(agentFolders: string[]): string {
  const entries = (process.env.PATH ?? "").split(delimiter);
  // An empty PATH would mean the working directory.
  return entries.filter((entry) => isAbsolute(entry) && !isWithin(agentFolders, entry)).join(delimiter) || "/dev/null";
}
