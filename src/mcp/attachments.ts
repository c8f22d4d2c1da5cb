// Belay reads these files outside any sandbox, so it takes only what a task could see of a repository anyway.

import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import { git } from "../git/git.ts";
import { BelayError, errorCode } from "../model/error.ts";
import { contains, foldersAbove, isWithin, ownStats, realPath } from "../process/paths.ts";
import { isCredentialFile } from "../secrets/variables.ts";
import type { Call } from "./tool.ts";

/** Of an image, the largest kind. The core checks each kind's own limit. */
const MAX_MIB = 10;

export async function readAttachments(
  paths: string[] | undefined,
  call: Call,
): Promise<{ name: string; content: Uint8Array }[] | undefined> {
  const read = async (path: string) => ({
    name: basename(path),
    content: await readFile(path, await admit(path, call)),
  });
  return paths && Promise.all(paths.map(read));
}

/** Returns the file's real path. */
async function admit(path: string, { reach, client }: Call): Promise<string> {
  const real = realPath(resolve(reach.folder, path));
  const [checkout] = [...reach.scope, ...(reach.checkout ? [reach.checkout] : [])]
    .filter((folder) => real && contains(folder, real))
    .sort((a, b) => b.length - a.length);
  // One answer for both, so that it does not tell which files exist elsewhere.
  if (!real || !checkout) throw refusal(path, "does not exist, or leads outside the repositories that you may reach");
  const inner = relative(checkout, real);
  if (inner.toLowerCase().split("/").includes(".git")) throw refusal(path, "is one of Git's own files");
  if (isWithin([client.store.home], real)) throw refusal(path, "is one of Belay's own files");
  if ([path, real].some((spelling) => isCredentialFile(basename(spelling))))
    throw refusal(path, "is named like a file of credentials");
  if (!ownStats(real)?.isFile()) throw refusal(path, "is not a regular file");
  if (foldersAbove(inner).some((folder) => ownStats(join(checkout, folder, ".git"))))
    throw refusal(path, "belongs to a submodule or another repository");
  if (await git({ path: checkout }, ["check-ignore", "-z", "--stdin"], { input: `./${inner}\0`, accept: [1] }))
    throw refusal(path, "is ignored by Git");
  return real;
}

async function readFile(path: string, real: string): Promise<Uint8Array> {
  const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch((error) => {
    throw refusal(path, `cannot be read (${errorCode(error)})`);
  });
  try {
    const opened = await file.stat();
    // A folder on the way could have been swapped for a link since the path was admitted.
    const named = realPath(real) === real ? ownStats(real) : undefined;
    if (!opened.isFile() || opened.ino !== named?.ino || opened.dev !== named.dev)
      throw refusal(path, "changed while it was read");
    if (opened.size > MAX_MIB * 1024 * 1024) throw refusal(path, `is larger than ${MAX_MIB} MiB`);
    return await file.readFile();
  } finally {
    await file.close();
  }
}

function refusal(path: string, reason: string): BelayError {
  return new BelayError("attachment-refused", `${path} ${reason}.`, "leave it out, or attach another file.", {
    option: "attachments",
  });
}
