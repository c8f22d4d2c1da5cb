import { type GitPlace, git, gitRecords } from "./git.ts";

export interface TreeFile {
  path: string;
  blob: string;
  bytes: number;
}

/** The plain files of a tree: no links and no submodules. */
export async function plainFiles(place: GitPlace, tree: string): Promise<TreeFile[]> {
  return (await gitRecords(place, ["ls-tree", "-r", "-z", "--long", tree])).flatMap((record) => {
    const [, blob, bytes, path] = /^100\d+ blob (\w+) +(\d+)\t(.*)$/s.exec(record) ?? [];
    return blob && path ? { path, blob, bytes: Number(bytes) } : [];
  });
}

/** In one call, and in the same order. */
export async function readFiles(place: GitPlace, files: TreeFile[]): Promise<Buffer[]> {
  const input = files.map(({ blob }) => `${blob}\n`).join("");
  const all = Buffer.from(
    await git(place, ["cat-file", "--batch=%(objectname)"], { input, encoding: "latin1" }),
    "latin1",
  );
  let end = -1;
  return files.map(({ blob, bytes }) => {
    const start = end + 1 + blob.length + 1;
    end = start + bytes;
    return all.subarray(start, end);
  });
}
