import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BELAY_IDENTITY, git, gitLine } from "./git.ts";
import type { Repository } from "./repository.ts";

/** A new repository of Belay's own, with these files as its one commit. It takes no hooks from the user's template. */
export async function createRepository(
  path: string,
  files: Map<string, string>,
): Promise<{ repository: Repository; commit: string }> {
  await mkdir(path, { recursive: true });
  for (const [name, content] of files) {
    await mkdir(dirname(join(path, name)), { recursive: true });
    await writeFile(join(path, name), content);
  }
  for (const args of [
    ["init", "--template=", "--initial-branch=main"],
    ["add", "--force", "."],
    ["commit", "--allow-empty", "--no-gpg-sign", "--message=Start"],
  ]) {
    await git({ path }, args, { env: BELAY_IDENTITY });
  }
  return { repository: { path, gitDir: join(path, ".git") }, commit: await gitLine({ path }, ["rev-parse", "HEAD"]) };
}
