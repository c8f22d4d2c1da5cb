// The files from which Git takes a repository's settings, ignore rules and attributes, besides those that it tracks.

import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { excludeFiles, usersGitFile } from "./excludes.ts";
import { gitRecords } from "./git.ts";
import type { Repository } from "./repository.ts";

const NAMES_A_FILE = /^(?:include(?:if\..*)?\.path|core\.attributesfile)\n(.*)$/s;

/** Also those that Git would read if they existed. */
export async function settingsFiles(repository: Repository): Promise<string[]> {
  const { path, gitDir } = repository;
  const [records, excludes] = await Promise.all([
    gitRecords(repository, ["config", "-z", "--list", "--show-origin"], { asUser: true }),
    excludeFiles(repository),
  ]);
  const found = records.flatMap((origin, at) => {
    if (at % 2 === 1 || !origin.startsWith("file:")) return [];
    const file = resolve(path, origin.slice("file:".length));
    const named = NAMES_A_FILE.exec(records[at + 1] ?? "")?.[1];
    return named ? [file, resolve(dirname(file), named.replace(/^~(?=\/)/, homedir()))] : file;
  });
  const { GIT_CONFIG_GLOBAL } = process.env;
  const users = GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : [join(homedir(), ".gitconfig"), usersGitFile("config")];
  const attributes = [usersGitFile("attributes"), join(gitDir, "info/attributes"), join(path, ".gitattributes")];
  return [...found, ...users, ...excludes, ...attributes];
}
