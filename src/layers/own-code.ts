// Some installers copy the project's own code among its dependencies. Checks would run that copy in place of the task's.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { contains, entriesOf, isDirect, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";

const LOCAL_PACKAGE = /"((?:@[\w.-]+\/)?\w[\w.-]*)"\s*:\s*"(?:file:|\.\.?\/)(?![^"]*\.(?:tgz|tar\.gz)")/g;
/** With these, an installer would take the folder for complete. */
const STAMP = /^(\.yarn-integrity|\.package-lock\.json|\.pnpm-workspace-state.*)$/;

/** Removes those copies from a copy of the user's dependencies. `files` are the checkout's tracked ones. */
export function removeOwnCode(folder: string, checkout: string, files: string[]): void {
  if (basename(folder) === "node_modules") removeLocalPackages(folder, checkout, files);
  else
    for (const { name } of entriesOf(join(folder, "lib")))
      removeInstalled(folder, join("lib", name, "site-packages"), checkout);
}

/** Yarn 1 and pnpm copy a `file:` dependency. */
function removeLocalPackages(modules: string, checkout: string, files: string[]): void {
  const manifests = files.filter((name) => basename(name) === "package.json").map((name) => read(join(checkout, name)));
  const names = [...manifests.join().matchAll(LOCAL_PACKAGE)].map(([, name = ""]) => name);
  const stored = entriesOf(join(modules, ".pnpm")).flatMap(({ name }) =>
    /(^|@)file\+/.test(name) ? join(".pnpm", name) : [],
  );
  const copies = [...names, ...stored].filter(
    (name) => isDirect(modules, name) && ownStats(join(modules, name))?.isDirectory(),
  );
  if (copies.length === 0) return;
  const stamps = entriesOf(modules).flatMap(({ name }) => (STAMP.test(name) ? name : []));
  for (const name of [...copies, ...stamps, ...(stored.length > 0 ? [".pnpm/lock.yaml"] : [])])
    removeFolder(join(modules, name));
}

/** As `pip install .` leaves it. */
function removeInstalled(environment: string, path: string, checkout: string): void {
  const site = join(environment, path);
  const records = isDirect(environment, join(path, "any")) ? entriesOf(site) : [];
  for (const { name } of records.filter((entry) => entry.name.endsWith(".dist-info"))) {
    const origin = read(join(site, name, "direct_url.json"));
    const [, url = ""] = /"file:\/\/([^"]+)"/.exec(origin) ?? [];
    const isCopy = origin.includes('"dir_info"') && !/"editable": ?true/.test(origin);
    if (!isCopy || !contains(checkout, decodeURI(url))) continue;
    const installed = read(join(site, name, "RECORD")).match(/^[^./,"\n][^/,\n]*/gm) ?? [];
    for (const top of new Set(installed)) removeFolder(join(site, top));
  }
}

function read(file: string): string {
  return ownStats(file)?.isFile() ? readFileSync(file, "utf8") : "";
}
