import { foldersAbove } from "../process/paths.ts";
import { type GitPlace, gitRecords } from "./git.ts";

/** What a checkout ignores, or what is `wanted` of that. A folder that is ignored whole stands for all that is in it. */
export async function ignoredEntries(
  checkout: GitPlace,
  wanted: (path: string) => boolean = () => true,
): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const paths = new Set((await gitRecords(checkout, args)).map((path) => path.replace(/\/$/, "")).filter(wanted));
  // Git names a folder that only happens to hold ignored files along with those files.
  return [...paths].filter((path) => !foldersAbove(path).some((folder) => paths.has(folder)));
}

/** The folders of which nothing is tracked, ignored or not. */
export async function untrackedFolders(checkout: GitPlace): Promise<string[]> {
  const paths = await gitRecords(checkout, ["ls-files", "-z", "--others", "--directory"]);
  return paths.flatMap((path) => (path.endsWith("/") ? path.slice(0, -1) : []));
}

/** The paths of a tree's files, links and submodules. */
export function filesOf(place: GitPlace, tree: string): Promise<string[]> {
  return gitRecords(place, ["ls-tree", "-r", "-z", "--name-only", tree]);
}
