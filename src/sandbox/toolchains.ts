// The user's toolchains, as PATH, its links, their variables and one table name them.

import { closeSync, openSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { isTooWide, userPath } from "../environment/places.ts";
import { certificatePaths, toolchainPaths } from "../environment/reach.ts";
import type { PathRule } from "../model/sandbox.ts";
import { words } from "../model/words.ts";
import { contains, entriesOf, isAccessible, isFolder, realPath } from "../process/paths.ts";
import { credentialsIn, isCredentialName } from "./credentials.ts";
import { isProgram, placesOfLinked, placesOfNamed, placesOfSearchFolder } from "./installations.ts";
import { configuredCertificates, mirrorFolders } from "./user-settings.ts";

/** Under the home. With a star, each entry is shown by itself, so that a task can install another beside it. */
const TOOLCHAINS = words(`
  .nvm .fnm .local/share/fnm .volta .nodenv .bun/bin .bun/install/global .deno/bin .yarn/bin .config/yarn/global
  .local/share/pnpm/global .local/share/pnpm/nodejs .local/share/pnpm/.tools/*/* Library/pnpm/global Library/pnpm/nodejs
  .asdf .proto .local/share/mise/installs/*/* .local/share/mise/plugins .local/share/mise/shims
  .pyenv .local/lib Library/Python .local/share/uv/python/* .local/share/uv/tools .local/share/pipx/shared .local/pipx/shared
  .rbenv .rvm .rubies .gem/ruby .local/share/gem/ruby .goenv sdk .jenv .sdkman .jdks .gradle/jdks/* Library/Java
  .rustup/toolchains/* .dotnet .ghcup .opam .phpenv .mix .linuxbrew .nix-profile .local/state/nix/profiles .guix-profile
  .cache/ms-playwright/* .cache/Cypress/* .cache/puppeteer/*/* Library/Caches/ms-playwright/* Library/Caches/Cypress/*
`).concat("Library/Application Support/fnm");

/** Which version of each tool the user has chosen. */
const CHOICES = words(`
  .tool-versions .asdfrc .nvmrc .node-version .python-version .ruby-version .rustup/settings.toml
  .config/mise/config.toml .config/mise/settings.toml .config/mise/conf.d/*
`);

const SHEBANG_BYTES = 256;

export interface Search {
  /** The user's own values, because a program's may lead through the worktree, where an agent can plant a link. */
  env: Record<string, string>;
  /** Programs and their arguments, as the user has configured them. */
  programs: string[];
  /** Real paths that are shown already. */
  system: string[];
  checkouts: string[];
  /** Nothing in these is a toolchain: an agent writes there, or it is Belay's. */
  closed: string[];
}

export function toolchainRules({ env, programs, system, checkouts, closed }: Search): PathRule[] {
  const isIn = (folders: string[], path: string): boolean =>
    folders.some((folder) => contains(folder, path) || contains(folder, realPath(path) ?? path));
  const isToolchain = (path: string): boolean => path.startsWith("/") && !isIn([...checkouts, ...closed], path);
  // Nix keeps a link in the project, which leads to the toolchain.
  const outside = (paths: string[]): string[] =>
    paths.map((path) => (checkouts.some((one) => contains(one, path)) && realPath(path)) || path).filter(isToolchain);
  const listed = outside([...TOOLCHAINS.flatMap(expand), ...toolchainPaths(env), ...mirrorFolders()]);
  const search = outside((env.PATH ?? "").split(":"));
  const places = new Set([
    ...listed.filter((path) => !isTooWide(path)).flatMap((path) => (isProgram(path) ? placesOfLinked(path) : path)),
    ...search.flatMap(placesOfSearchFolder),
    ...programs.filter((path) => path.startsWith("/")).flatMap((path) => placesOfNamed(path, checkouts)),
    ...certificatePaths(env)
      .concat(configuredCertificates())
      .filter((path) => path.startsWith("/") && !isTooWide(path)),
  ]);
  const isNew = (path: string): boolean => {
    const real = realPath(path);
    return real !== undefined && !system.some((folder) => contains(folder, real));
  };
  // A set's iterator also visits what is added on the way, such as the Python that a tool's environment links to.
  const folders = [...search, ...listed.map((path) => join(path, "bin"))].filter(isFolder);
  // `/bin` is often `/usr/bin`, with its many links.
  const searched = new Set(
    new Map(folders.map((folder) => [isNew(folder) ? folder : realPath(folder), folder])).values(),
  );
  for (const folder of searched) {
    const found = programsBehind(folder, isNew).filter(isToolchain);
    for (const place of found.flatMap(placesOfLinked)) {
      places.add(place);
      if (basename(place) === "bin") searched.add(place);
    }
  }
  const shown = [...places].filter((path) => isAccessible(path, "read"));
  const outermost = shown.filter((path) => isNew(path) && !shown.some((other) => path.startsWith(`${other}/`)));
  return [
    ...shown.map((path): PathRule => ({ path, access: "read" })),
    ...CHOICES.flatMap(expand).map((path): PathRule => ({ path, access: "scrub" })),
    ...outermost.filter((path) => !holdsOnlyCode(path)).flatMap(credentialsIn),
  ];
}

/** Whether it is a part of a prefix that holds nothing but code. */
function holdsOnlyCode(path: string): boolean {
  return /^(lib(32|64|exec)?|include|share|node_modules)$/.test(basename(path));
}

/** The programs that a folder's links lead to, and the interpreters that its scripts name. */
function programsBehind(folder: string, isNew: (path: string) => boolean): string[] {
  const withInterpreters = isNew(folder);
  const found = entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return path;
    return withInterpreters && entry.isFile() ? (interpreterOf(path) ?? []) : [];
  });
  return [...new Set(found)].filter(
    (path) => isNew(path) && isProgram(path) && !isCredentialName(basename(realPath(path) ?? "")),
  );
}

function interpreterOf(script: string): string | undefined {
  if (!isAccessible(script, "read")) return undefined;
  const start = Buffer.alloc(SHEBANG_BYTES);
  const file = openSync(script, "r");
  readSync(file, start);
  closeSync(file);
  return /^#! ?(\/[^\s\0]+)/.exec(start.toString())?.[1];
}

function expand(pattern: string): string[] {
  const [name = "", ...stars] = pattern.split("/*");
  const within = (folder: string): string[] =>
    entriesOf(folder).flatMap((entry) => (/^[._]/.test(entry.name) ? [] : join(folder, entry.name)));
  return stars.reduce((paths) => paths.flatMap(within), [userPath(name)]);
}
