// A sandbox's home and its package caches. They are where the user has theirs, start with what the layers below hold,
// and keep whatever is written to them in the top layer.

import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { type Cache, mavenRepository, npmCache, pnpmStore } from "../environment/ecosystems.ts";
import { userPath } from "../environment/places.ts";
import { kindOf, variablesIn } from "../environment/table.ts";
import { bytesIn, copyPath, searchWith, topUp } from "../process/copy.ts";
import { contains, entriesOf, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { quoteWord } from "../process/shell.ts";
import { type Mount, placeOf } from "./layout.ts";

/** Where it has to be copied, a larger cache of the user's costs more than the downloads that it saves. */
const MAX_COPIED_BYTES = 2 * 1024 ** 3;
const HOME_PARTS = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/** Each layer is a folder with `home` and `caches` in it. */
export interface Stack {
  /** Takes what is written. */
  upper: string;
  /** What setup left. */
  lower?: string | undefined;
  caches?: Cache[];
  overlays?: boolean | undefined;
  /** `upper` has its caches from an older layer, which lacks what the user has downloaded since. */
  seeded?: boolean;
}

/** Makes them ready to mount. Without overlays, that is a copy for each, the first time. */
export async function provideOwnFolders(stack: Stack): Promise<Mount[]> {
  const home = placeOf(homedir());
  const moved = Object.keys(process.env).filter((name) => HOME_PARTS.includes(name) || kindOf(name) === "cache");
  const elsewhere = [...moved.map((name) => process.env[name]?.split(":")[0] ?? ""), npmCache()]
    .filter((path) => path.startsWith("/") && !contains(home, placeOf(path)) && !contains(placeOf(path), home))
    .map((path) => ({ name: join("elsewhere", path.replaceAll("/", "-")), path }));
  const folders = [
    ...(home === "/" ? [] : [{ name: "home", path: home }]),
    ...elsewhere,
    ...(stack.caches ?? []).map(({ name, path, withheld }) => ({
      name: join("caches", name),
      path,
      users: withheld ? undefined : placeOf(path),
    })),
  ];
  const unique = [...new Map(folders.map((folder) => [placeOf(folder.path), folder])).values()];
  return Promise.all(unique.map((folder) => provide(stack, folder)));
}

async function provide(
  { upper, lower, overlays, seeded }: Stack,
  { name, path, users }: { name: string; path: string; users?: string | undefined },
): Promise<Mount> {
  const source = join(upper, name);
  if (ownStats(source)?.isDirectory() === false) removeFolder(source);
  const mount: Mount = { path: placeOf(path), access: "write", source };
  const [theirs, setups] = [users, lower && join(lower, name)].map((folder) =>
    folder && entriesOf(folder).length > 0 ? folder : undefined,
  );
  if (overlays) {
    mkdirSync(source, { recursive: true });
    const lowers = [theirs ?? [], setups ?? []].flat();
    return lowers.length === 0 ? mount : { ...mount, overlay: { lowers, work: join(upper, "work", name) } };
  }
  const isSmall = async (folder: string): Promise<boolean> => (await bytesIn([folder])) <= MAX_COPIED_BYTES;
  if (existsSync(source)) {
    if (seeded && theirs && (await isSmall(theirs))) await topUp(theirs, source);
    return mount;
  }
  // Under another name, so that a copy which is cut off is not taken for whole.
  const partial = `${source}.partial`;
  removeFolder(partial);
  mkdirSync(setups ? dirname(partial) : partial, { recursive: true });
  if (setups) await copyPath(setups, partial);
  // Without mounts, setup's home had links to its own caches, which this sandbox cannot reach.
  if (setups && name === "home")
    await searchWith("find", [partial, "-type", "l", "-lname", `${lower}/caches/*`, "-delete"]);
  if (!setups && theirs && (await isSmall(theirs))) await topUp(theirs, partial);
  renameSync(partial, source);
  return mount;
}

/** Leads each tool to those folders. `place` says where the sandbox has what the user has at a path. */
export function folderVariables(
  env: Record<string, string>,
  caches: Cache[],
  place: (path: string) => string,
): Record<string, string> {
  const named = [...variablesIn(env, ["cache", "file"]).map(({ name }) => name), ...HOME_PARTS, "HOME"];
  const given = named.flatMap((name) => (env[name]?.startsWith("/") ? [[name, place(env[name])]] : []));
  const store = place(pnpmStore());
  const maven = `-Dmaven.repo.local=${place(mavenRepository())}`;
  return {
    npm_config_cache: place(npmCache()),
    // By itself pnpm takes a store on the project's own mount, and the user's pnpm would then refuse the worktree.
    ...(caches.some(({ name }) => name === "pnpm") && { pnpm_config_store_dir: store, npm_config_store_dir: store }),
    GRADLE_USER_HOME: place(userPath(".gradle")),
    // Ruby's own folder for gems is read-only.
    BUNDLE_PATH: place(userPath(".bundle/gems")),
    ...Object.fromEntries(given),
    // Java asks the system for the home, and not the variable.
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} -Duser.home=${place(homedir())} ${maven}`.trim(),
    ...(env.MAVEN_ARGS && { MAVEN_ARGS: `${env.MAVEN_ARGS} ${maven}` }),
  };
}

/** Makes room for something at a path in such a folder. An agent may have left anything there, also a link. */
export function clearWay(root: string, path: string, keep?: "folder"): string {
  const parts = path.split("/").filter(Boolean);
  let place = root;
  for (const [position, part] of parts.entries()) {
    place = join(place, part);
    const wantsFolder = position < parts.length - 1 || keep === "folder";
    if (wantsFolder && ownStats(place)?.isDirectory()) continue;
    removeFolder(place);
    if (wantsFolder) mkdirSync(place);
  }
  return place;
}

/** A login shell takes the system's PATH, and the user's start-up files that would mend it are not in sight. */
export function keepPathInLoginShells(own: Mount[], path: string): void {
  const home = own.find((mount) => mount.path === placeOf(homedir()))?.source;
  if (!home) return;
  for (const name of [".profile", ".zprofile"]) writeFileSync(clearWay(home, name), `export PATH=${quoteWord(path)}\n`);
}
