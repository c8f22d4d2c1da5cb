// Installers write absolute paths into scripts, links and records. A copy of their work must name its own place.
import * as fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { searchWith } from "../process/copy.ts";
import { isDirect, ownStats } from "../process/paths.ts";

/** Each is a folder's old path and its new one. */
export type Moves = [from: string, to: string][];

const INSTALLERS_FILE = /\/\.?bin\/[^/]+$|\.(pth|egg-link)$|\/(__editable__[^/]*|pyvenv\.cfg|direct_url\.json)$/;
const MAX_TEXT_BYTES = 64 * 1024 * 1024;

/** The text files and links under `roots` of `top` that name one of the folders. */
export async function findMentions(top: string, roots: string[], folders: string[]): Promise<string[]> {
  if (roots.length === 0) return [];
  const paths = roots.map((root) => join(top, root));
  const texts = folders.flatMap((folder) => ["-e", folder]);
  const links = folders.flatMap((folder) => ["-o", "-lname", `${folder.replace(/[*?[\\]/g, "\\$&")}*`]).slice(1);
  const found = await Promise.all([
    searchWith("find", [...paths, "-type", "f", "-exec", "grep", "-lIF", "--null", ...texts, "{}", "+"]),
    searchWith("find", [...paths, "-type", "l", "(", ...links, ")", "-print0"]),
  ]);
  return found.flatMap((output) => output.split("\0").slice(0, -1)).map((path) => relative(top, path));
}

/** A path such as `/app` is also a route or a word in many packages, so only what installers write is taken to mean it. */
export function isMeant(top: string, file: string, folder: string): boolean {
  return (
    folder.lastIndexOf("/") > 0 || INSTALLERS_FILE.test(file) || ownStats(join(top, file))?.isSymbolicLink() === true
  );
}

/** Writes each of the files of `from` to the same place in `to`, which may be the same folder. */
export function relocateFiles(from: string, to: string, files: string[], moves: Moves): void {
  for (const name of files.filter((each) => isDirect(from, each) && isDirect(to, each))) {
    const source = join(from, name);
    const copy = join(to, name);
    const stats = ownStats(source);
    const isLink = stats?.isSymbolicLink();
    if (!stats || !(isLink || (stats.isFile() && stats.size <= MAX_TEXT_BYTES))) continue;
    const original = isLink ? fs.readlinkSync(source, "buffer") : fs.readFileSync(source);
    const content = moved(original, moves);
    if (source === copy && content.equals(original)) continue;
    fs.mkdirSync(dirname(copy), { recursive: true });
    // Replaced and not rewritten, because it may be a hard link to a package manager's store.
    fs.rmSync(copy, { force: true });
    if (isLink) fs.symlinkSync(content, copy);
    else fs.writeFileSync(copy, content, { mode: stats.mode });
  }
}

/** As Latin-1, so that all other bytes stay what they were. */
export function moved(content: Buffer, moves: Moves): Buffer {
  const bytes = (text: string): string => Buffer.from(text).toString("latin1");
  const targets = new Map(moves.map(([from, to]) => [bytes(from), bytes(to)]));
  const folders = [...targets.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(
    `(?<=^|[^\\w.@~)}-]|-[IL])(${folders.map((from) => from.replace(/[^\w/]/g, "\\$&")).join("|")})(?![\\w.-])`,
    "g",
  );
  const text = content.toString("latin1").replace(pattern, (from) => targets.get(from) ?? from);
  return Buffer.from(text, "latin1");
}
