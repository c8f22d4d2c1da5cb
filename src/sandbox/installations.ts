// What must be visible for a program to run, judged by how it is installed.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, extname, join } from "node:path";
import { isTooWide } from "../environment/places.ts";
import { contains, entriesOf, foldersAbove, isFolder, realPath, targetStats } from "../process/paths.ts";

/** The parts of an installation prefix. Whatever else is in it is the user's. */
const PREFIX_PARTS =
  /^(s?bin|lib(32|64|exec)?|include|share|etc|ssl|conf|boot|jre|jmods|release|conda-meta|pyvenv\.cfg|Frameworks|[\w-]+-(linux|darwin)[\w.-]*)$/;
const PREFIX_SIGNS = ["lib", "lib64", "libexec", "share"];
/** An installation with one of these is all one toolchain: Go, Flutter, a JDK, Homebrew. */
const TOOLCHAIN_SIGNS = ["pkg/tool", "bin/cache/dart-sdk", "lib/modules", "Cellar"];
/** In a project of the user's, which may have `bin` and `lib` too, only these show an installation. */
const SURE_SIGNS = ["pyvenv.cfg", "conda-meta", "lib/node_modules", "lib/rustlib"];
const PACKAGE_SIGNS = ["package.json", "pyproject.toml", "deno.json"];
const PROGRAM_FOLDER = /^\.?(s?bin|shims|condabin)$/;
const CODE = /^\.([cm]?[jt]s|py|rb|sh|bash|zsh|pl|jar|wasm|node)$/;

export function isProgram(path: string): boolean {
  const stats = targetStats(path);
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
}

export function isCode(path: string): boolean {
  return CODE.test(extname(path)) || isProgram(path);
}

/** For an entry of PATH. A folder that is not there to hold programs shows only its programs. */
export function placesOfSearchFolder(folder: string): string[] {
  const real = realPath(folder) ?? folder;
  const modules = modulesAbove(real);
  if (modules) return [folder, modules];
  if (PROGRAM_FOLDER.test(basename(real)) && !isTooWide(real)) return [folder, ...prefixParts(dirname(real))];
  return filesIn(folder).filter(isProgram);
}

/** For a program that a link on PATH leads to. */
export function placesOfLinked(program: string): string[] {
  const real = realPath(program) ?? program;
  const modules = modulesAbove(real);
  const parts = PROGRAM_FOLDER.test(basename(dirname(real))) ? prefixParts(dirname(dirname(real))) : [];
  return [program, ...(modules ? [modules] : parts)];
}

/** For a program or script that the user has named, with the code that it may load. */
export function placesOfNamed(path: string, checkouts: string[]): string[] {
  const real = realPath(path);
  if (!real) return [];
  // Such a folder shows only what is named in it.
  const isWide = (folder: string): boolean => isTooWide(folder) || checkouts.some((one) => contains(folder, one));
  if (isFolder(real)) return isWide(real) ? [] : [path];
  const installed = placesOfLinked(path);
  if (installed.length > 1 || !isCode(real)) return installed;
  const above = foldersAbove(real).filter((folder) => !isWide(folder));
  const root = above.findLast((folder) => PACKAGE_SIGNS.some((name) => existsSync(join(folder, name)))) ?? above.at(-1);
  const beside = root ? [root] : filesIn(dirname(real)).filter((file) => CODE.test(extname(file)));
  const isInCheckout = checkouts.some((checkout) => contains(checkout, real));
  const modules = isInCheckout ? [] : foldersAbove(real).map((folder) => join(folder, "node_modules"));
  return [path, ...(isInCheckout && !root ? [] : beside), ...modules];
}

function prefixParts(prefix: string): string[] {
  const has = (name: string): boolean => existsSync(join(prefix, name));
  if (prefix === (realPath(homedir()) ?? homedir()) || isTooWide(prefix)) return [];
  if (TOOLCHAIN_SIGNS.some(has)) return [prefix];
  const isInProject = [...foldersAbove(prefix), prefix].some(
    (folder) => existsSync(join(folder, ".git")) && !isTooWide(folder),
  );
  if (!(isInProject ? SURE_SIGNS : PREFIX_SIGNS).some(has)) return [];
  return entriesOf(prefix).flatMap(({ name }) => (PREFIX_PARTS.test(name) ? join(prefix, name) : []));
}

/** The outermost, because a package finds its dependencies there. */
function modulesAbove(path: string): string | undefined {
  return foldersAbove(path).find((folder) => basename(folder) === "node_modules");
}

function filesIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? [] : join(folder, entry.name)));
}
