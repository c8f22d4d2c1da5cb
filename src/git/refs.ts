// Reads the refs of a task's Git directory, which keeps them as files. It starts no Git, so an agent's can be read too.

import { join } from "node:path";
import { isDirect, plainFilesIn, readPlainFile } from "../process/paths.ts";

export type Refs = Record<string, string>;

const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const MAX_REF_BYTES = 4096;
const MAX_LIST_BYTES = 64 * 1024 * 1024;

/** Undefined if it is no plain file, or a link leads to it. */
export function readGitFile(gitDir: string, name: string, maxBytes = MAX_LIST_BYTES): string | undefined {
  return isDirect(gitDir, name) ? readPlainFile(join(gitDir, name), maxBytes)?.toString() : undefined;
}

export function parseRefs(packed = ""): Refs {
  return Object.fromEntries([...packed.matchAll(/^([0-9a-f]{40,64}) (refs\/.+)$/gm)].map(([, id, name]) => [name, id]));
}

export function formatRefs(refs: Refs): string {
  return Object.entries(refs)
    .map(([name, id]) => `${id} ${name}\n`)
    .join("");
}

/** All under `refs/`, but for symbolic ones. */
export function readRefs(gitDir: string): Refs {
  const loose = plainFilesIn(join(gitDir, "refs")).flatMap((path) => {
    const id = looseRef(gitDir, `refs/${path}`);
    return id && !path.endsWith(".lock") ? [[`refs/${path}`, id]] : [];
  });
  return { ...parseRefs(readGitFile(gitDir, "packed-refs")), ...Object.fromEntries(loose) };
}

/** Also for those that Git keeps at the top, such as MERGE_HEAD. */
export function looseRef(gitDir: string, name: string): string | undefined {
  const [first = ""] = readGitFile(gitDir, name, MAX_REF_BYTES)?.split("\n") ?? [];
  return OBJECT_ID.test(first) ? first : undefined;
}

/** The full name of the branch that is checked out. */
export function headRef(gitDir: string): string | null {
  return /^ref: (refs\/heads\/.+)/.exec(readGitFile(gitDir, "HEAD", MAX_REF_BYTES) ?? "")?.[1] ?? null;
}

/** Null on a branch that has no commit yet. */
export function headCommit(gitDir: string): string | null {
  const ref = headRef(gitDir);
  return looseRef(gitDir, ref ?? "HEAD") ?? parseRefs(readGitFile(gitDir, "packed-refs"))[ref ?? ""] ?? null;
}

/** One ref cannot be the folder of another. */
export function clash(one: string, other: string): boolean {
  return one.startsWith(`${other}/`) || other.startsWith(`${one}/`);
}
