// What the user's settings for a runtime lead to outside its own folders, which a sandbox would otherwise hide.
import { homedir } from "node:os";
import { join } from "node:path";
import { isTooWide } from "../environment/places.ts";
import { entriesOf, ownStats, realPath, targetStats } from "../process/paths.ts";

const PATH = String.raw`((?:~|\$HOME|\$\{HOME\})?/[^\s"'\x60\\,;|&()<>{}*]+)`;
const ANY_PATH = new RegExp(String.raw`(?<![\w./:(])${PATH}|"(/[^"\\]* [^"\\]*)"`, "g");
const WORKING_FOLDER = new RegExp(String.raw`(?:--directory|--project|\bcwd)["',\s:=]+${PATH}`, "g");
const READ_IN = new RegExp(String.raw`\{file:${PATH}\}|(?<![\w./:(])${PATH}(?<=\.md)(?![\w./])`, "g");
const LINK_DEPTH = 2;

/** The files that may be programs, such as tool servers and hooks, and the folders in which those start. */
export function programsNamedIn(settings: string): string[] {
  const files = pathsIn(settings, ANY_PATH).filter((path) => targetStats(path)?.isFile());
  return [...new Set([...files, ...pathsIn(settings, WORKING_FOLDER)])];
}

/** Instructions, and files whose content stands in for a setting. */
export function textsNamedIn(settings: string): string[] {
  return [...new Set(pathsIn(settings, READ_IN))].filter((path) => targetStats(path)?.isFile());
}

/** The path if it is a link, and the links near the top of it, each with where it leads. People link in their dotfiles. */
export function linksAt(path: string, depth = LINK_DEPTH): string[] {
  const real = realPath(path);
  if (!real || isTooWide(real)) return [];
  const entries =
    depth === 0 ? [] : entriesOf(path).filter((entry) => !entry.isFile() && entry.name !== "node_modules");
  const deeper = entries.flatMap(({ name }) => linksAt(join(path, name), depth - 1));
  return [...(ownStats(path)?.isSymbolicLink() ? [path, real] : []), ...deeper];
}

function pathsIn(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, first, second = ""]) =>
    (first ?? second).replace(/^(~|\$HOME|\$\{HOME\})/, homedir),
  );
}
