// Git obeys the settings and hooks of any repository that it meets in a worktree, also one that an agent made.

import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { asBytes, asText } from "../git/entries.ts";
import { BYTES } from "../git/git.ts";
import { withSubmodules } from "../git/submodules.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Blocked } from "../model/sandbox.ts";
import { openUp, searchWith } from "../process/copy.ts";
import { entriesOf, ownStats, readPlainFile } from "../process/paths.ts";

const MAX_SETTINGS_BYTES = 64 * 1024;
/** What `git init` and `git clone` write. */
const HARMLESS =
  /^(\[(core|user|extensions|(remote|branch) "[\w./-]+")\]|\t(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|refstorage|name|email|remote|merge|fetch) = [^\\\r]*|\turl = (https?:|\/)[^\\\r]*|)$/;
const FIND_MARKS = ["(", "-iname", ".git", "-o", "-iname", "HEAD", ")", "-print0"];

/**
 * Renames what could make Git start a program. Call it once the sandbox's processes are gone. A bare repository that
 * has not changed `since` is one of the project's own files.
 */
export async function defuseRepositories(worktree: Worktree, since: number): Promise<Blocked[]> {
  await openUp(worktree.path);
  // The deepest first, so that renaming a folder hides none.
  const found = (await searchWith("find", [worktree.path, ...FIND_MARKS], BYTES)).split("\0").slice(0, -1);
  found.sort((a, b) => b.split("/").length - a.split("/").length);
  const links = linksOf(worktree);
  const renamed = found.flatMap((bytes) => {
    const path = asText(bytes);
    if (asBytes(path) !== bytes) return setAsideBytes(bytes);
    if (basename(path).toLowerCase() === "head")
      return isNewRepository(dirname(path), since) ? defuse(dirname(path)) : [];
    if (ownStats(path)?.isDirectory()) return defuse(path);
    return links.has(path) ? [] : setAside(path);
  });
  const hint = "no setting allows it: your own Git would obey it. What was put there has `.blocked` in its name.";
  return renamed.map((path) => ({ what: `leaving ${path}`, hint }));
}

/** The `.git` files that are as Belay wrote them. */
function linksOf(worktree: Worktree): Set<string> {
  const isAsWritten = ({ path, gitDir }: Worktree): boolean =>
    resolve(path, smallText(join(path, ".git"))?.replace(/^gitdir: |\n$/g, "") ?? "") === gitDir;
  return new Set(
    withSubmodules(worktree)
      .filter(isAsWritten)
      .map(({ path }) => join(path, ".git")),
  );
}

function isNewRepository(folder: string, since: number): boolean {
  const has = (name: string): boolean => ownStats(join(folder, name)) !== undefined;
  const parts = [
    ".",
    "HEAD",
    "config",
    "commondir",
    "hooks",
    ...entriesOf(join(folder, "hooks")).map(({ name }) => `hooks/${name}`),
  ];
  const isNew = parts.some((name) => (ownStats(join(folder, name))?.ctimeMs ?? 0) >= since);
  return isNew && (has("commondir") || (has("objects") && has("refs")));
}

function defuse(gitDir: string): string[] {
  fs.chmodSync(gitDir, (ownStats(gitDir)?.mode ?? 0) | 0o700);
  const config = join(gitDir, "config");
  const hooks = join(gitDir, "hooks");
  const lines = smallText(config)?.split("\n");
  const isHarmless = lines?.every((line) => HARMLESS.test(line)) ?? !ownStats(config);
  const hookStats = ownStats(hooks);
  const isListable = hookStats?.isDirectory() && (hookStats.mode & 0o500) === 0o500;
  const hasHooks = hookStats && (!isListable || entriesOf(hooks).some(({ name }) => !name.endsWith(".sample")));
  const planted = [
    ...(isHarmless ? [] : [config]),
    ...(hasHooks ? [hooks] : []),
    ...["commondir", "modules"].map((name) => join(gitDir, name)).filter(ownStats),
  ];
  for (const path of planted) setAside(path);
  if (!isHarmless) fs.writeFileSync(config, (lines ?? []).filter((line) => HARMLESS.test(line)).join("\n"));
  return planted;
}

function setAside(path: string): string[] {
  // It was inside something that has just been set aside.
  if (!ownStats(path)) return [];
  fs.chmodSync(dirname(path), fs.statSync(dirname(path)).mode | 0o700);
  fs.renameSync(path, `${path}.blocked-${Date.now()}`);
  return [path];
}

/** For a name that is not UTF-8, which no project has among a repository's folders. */
function setAsideBytes(path: string): string[] {
  const bytes = (text: string): Buffer => Buffer.from(text, "latin1");
  fs.chmodSync(bytes(dirname(path)), 0o700);
  fs.renameSync(bytes(path), bytes(`${path}.blocked-${Date.now()}`));
  return [asText(path)];
}

function smallText(file: string): string | undefined {
  return readPlainFile(file, MAX_SETTINGS_BYTES)?.toString();
}
