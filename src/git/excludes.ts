// The ignore rules that are no part of a repository's files.
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { git, gitSetting } from "./git.ts";
import type { Repository } from "./repository.ts";

/** The user's, then the repository's, which win. */
export async function readExcludes(repository: Repository): Promise<string> {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const files = [
    (await gitSetting(repository, "core.excludesFile", "path")) ?? usual,
    join(repository.gitDir, "info", "exclude"),
  ];
  return (await Promise.all(files.map((file) => readFile(file, "utf8").catch(() => "")))).join("\n");
}

/** Makes these the only ones. */
export async function writeExcludes(repository: Repository, excludes: string): Promise<void> {
  const file = join(repository.gitDir, "info", "exclude");
  await git(repository, ["config", "core.excludesFile", "/dev/null"]);
  await mkdir(join(repository.gitDir, "info"), { recursive: true });
  await writeFile(`${file}.new`, excludes);
  await rename(`${file}.new`, file);
}
