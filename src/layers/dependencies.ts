// What the user has installed in their checkout.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ignoredEntries, untrackedFolders } from "../git/ignored.ts";
import type { Repository } from "../git/repository.ts";
import { digest } from "../model/digest.ts";
import { contains, entriesOf, isFolder, ownStats, realPath } from "../process/paths.ts";
import { isProgram } from "../sandbox/installations.ts";
import { linksOnTheWay } from "../sandbox/layout.ts";

/** By the names that package managers give them. */
const NAMED =
  /(^|\/)(node_modules|bower_components|vendor(\/bundle)?|Pods|\.pnp\.[\w.]+|\.yarn\/(cache|unplugged|install-state\.gz)|\.(pixi|conda))$/;
/** What tools write there in passing. */
export const VOLATILE = /^(__pycache__|\.(DS_Store|cache|vite(st|-temp)?|tmp|pnpm-workspace-state.*))$/;

const MAX_MARKED = 5000;

/** Paths from the top of the checkout. */
export async function findDependencies(repository: Repository): Promise<string[]> {
  const { path: root } = repository;
  const [ignored, untracked] = await Promise.all([
    ignoredEntries(repository, (path) => isDependency(root, path) && existsSync(join(root, path))),
    untrackedFolders(repository),
  ]);
  return [...new Set([...ignored, ...untracked.filter((path) => isVirtualEnvironment(join(root, path)))])];
}

/** Before Python 3.13 it does not ignore itself, and many projects leave that to their people. */
export function isVirtualEnvironment(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

/** The Pythons that the checkout's virtual environments were made from, which need not be on PATH. */
export function interpretersOf(root: string, dependencies: string[]): string[] {
  return dependencies
    .map((path) => join(root, path, "bin/python"))
    .filter(isProgram)
    .flatMap((python) => [...linksOnTheWay(python).map(({ path }) => path), realPath(python) ?? python])
    .filter((path) => !contains(root, path) && isProgram(path));
}

export function isDependency(root: string, path: string): boolean {
  const has = (name: string): boolean => existsSync(join(root, name));
  const isElixirs = basename(path) === "deps" && has(join(dirname(path), "mix.exs"));
  return NAMED.test(path) || isElixirs || isVirtualEnvironment(join(root, path)) || has(join(path, "conda-meta"));
}

/** Changes when a package is added, removed or replaced. It does not look inside the packages. */
export function markOfDependencies(root: string, paths: string[]): string {
  const marks = paths.flatMap((path) => {
    const top = join(root, path);
    if (!isFolder(top)) return `${path} ${ownStats(top)?.mtimeMs}`;
    const sites = entriesOf(join(top, "lib")).map(({ name }) => join(top, "lib", name, "site-packages"));
    const scopes = entriesOf(top).flatMap(({ name }) => (name.startsWith("@") ? join(top, name) : []));
    const gems = ["ruby", "bundle/ruby"].flatMap((ruby) =>
      entriesOf(join(top, ruby)).map(({ name }) => join(top, ruby, name, "specifications")),
    );
    return [top, ...sites, ...scopes, ...gems].flatMap((folder) =>
      entriesOf(folder)
        .filter(({ name }) => !VOLATILE.test(name))
        .map((entry) => {
          const { ino, mtimeMs } = ownStats(join(folder, entry.name)) ?? {};
          // Python's own folder changes whenever it caches a module.
          return `${folder}/${entry.name} ${ino} ${sites.includes(folder) && entry.isDirectory() ? "" : mtimeMs}`;
        }),
    );
  });
  return digest({ marks });
}

/** Changes when a file of one of these folders does. It looks at the first few thousand. */
export function markOfSources(folders: string[]): string {
  const marks: string[] = [];
  const waiting = [...folders];
  for (const folder of waiting) {
    for (const entry of marks.length < MAX_MARKED ? entriesOf(folder) : []) {
      const path = join(folder, entry.name);
      if (!entry.isDirectory()) marks.push(`${path} ${ownStats(path)?.mtimeMs}`);
      else if (!/^(\.|node_modules$|target$|__pycache__$)/.test(entry.name)) waiting.push(path);
    }
  }
  return digest({ marks });
}
