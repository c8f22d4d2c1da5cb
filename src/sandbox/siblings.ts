import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isManifest } from "../environment/ecosystems.ts";
import { isTooWide } from "../environment/places.ts";
import { contains, entriesOf, ownStats, realPath } from "../process/paths.ts";

const MAX_MANIFEST_BYTES = 256 * 1024;
const RELATIVE_PATH = /(?<![\w./])(\.\.\/)+[\w@][\w@./-]*/g;

/**
 * The folders beside the checkout that its manifests name. Each must be a package itself, or a repository could show
 * itself any folder of the user's. `files` are the tracked ones.
 */
export function siblingsOf(checkout: string, files: string[]): string[] {
  const named = files.filter(isManifest).flatMap((name) => {
    const file = join(checkout, name);
    const stats = ownStats(file);
    const text = stats?.isFile() && stats.size <= MAX_MANIFEST_BYTES ? readFileSync(file, "utf8") : "";
    return (text.match(RELATIVE_PATH) ?? []).flatMap((path) => realPath(resolve(dirname(file), path)) ?? []);
  });
  return [...new Set(named)].filter(
    (path) =>
      contains(dirname(checkout), path) &&
      !contains(checkout, path) &&
      !contains(path, checkout) &&
      !path.slice(dirname(checkout).length).includes("/.") &&
      !isTooWide(path) &&
      entriesOf(path).some(({ name }) => isManifest(name) && !name.startsWith(".")),
  );
}
