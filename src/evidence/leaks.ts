import { type GitPlace, gitRecords } from "../git/git.ts";
import type { Redactor } from "../secrets/redactor.ts";

/** A password such as "postgres" is in many an honest file. */
const WORD = /^[a-z]{1,12}$/;

/** The files that, from one tree to another, have gained the value of one of this machine's secrets. Binary ones count. */
export async function findLeaks(place: GitPlace, from: string, to: string, redactor: Redactor): Promise<string[]> {
  // Git looks line by line, so a secret of several lines is known by its longest.
  const longestLine = (value: string): string => value.split("\n").reduce((a, b) => (b.length > a.length ? b : a));
  const input = redactor
    .values()
    .filter((value) => !WORD.test(value))
    .map(longestLine)
    .join("\n");
  if (from === to || input === "") return [];
  const holding = async (tree: string): Promise<string[]> => {
    const args = ["grep", "--files-with-matches", "--fixed-strings", "--no-color", "-z", "-f", "-", tree];
    return (await gitRecords(place, args, { input, accept: [1] })).map((name) => name.slice(tree.length + 1));
  };
  const after = await holding(to);
  if (after.length === 0) return [];
  const before = await holding(from);
  return after.filter((path) => !before.includes(path));
}
