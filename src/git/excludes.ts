// The ignore rules that are no part of a repository's files.

import { homedir } from "node:os";
import { join } from "node:path";
import { replaceFile } from "../process/note.ts";
import { readSmallText } from "../process/paths.ts";
import { git, gitSetting } from "./git.ts";
import type { Repository } from "./repository.ts";

export function usersGitFile(name: "config" | "ignore" | "attributes"): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", name);
}

/** The user's, then the repository's, which win. */
export async function excludeFiles(repository: Repository): Promise<string[]> {
  return [
    (await gitSetting(repository, "core.excludesFile", "path")) ?? usersGitFile("ignore"),
    join(repository.gitDir, "info", "exclude"),
  ];
}

export async function readExcludes(repository: Repository): Promise<string> {
  const files = await excludeFiles(repository);
  return files.map((file) => readSmallText(file)).join("\n");
}

/** Makes these the only ones. */
export async function writeExcludes(repository: Repository, excludes: string): Promise<void> {
  const file = join(repository.gitDir, "info", "exclude");
  await git(repository, ["config", "core.excludesFile", "/dev/null"]);
  replaceFile(file, excludes);
}
