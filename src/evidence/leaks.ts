import { type GitPlace, gitRecords } from "../git/git.ts";
import type { Redactor } from "../secrets/redactor.ts";

/** A password such as "postgres" is in many an honest file. */
const WORD = /^[a-z]{1,12}$/;

/** The files of `trees` that hold a secret of this machine's which they hold in none of the `known` trees. Binary ones count. */
export async function findLeaks(
  place: GitPlace,
  known: string[],
  trees: string[],
  redactor: Redactor,
): Promise<string[]> {
  // Git looks line by line, so a secret of several lines is known by its longest.
  const longestLine = (value: string): string => value.split("\n").reduce((a, b) => (b.length > a.length ? b : a));
  const secrets = redactor
    .values()
    .filter((value) => !WORD.test(value))
    .map(longestLine);
  const holding = async (where: string[], input: string): Promise<string[]> => {
    const args = ["grep", "--files-with-matches", "--fixed-strings", "--no-color", "-z", "-f", "-", ...new Set(where)];
    return (await gitRecords(place, args, { input, accept: [1] })).map((name) => name.slice(name.indexOf(":") + 1));
  };
  if (secrets.length === 0 || (await holding(trees, secrets.join("\n"))).length === 0) return [];
  const leaks = new Set<string>();
  for (const secret of secrets) {
    const before = await holding(known, secret);
    for (const path of await holding(trees, secret)) if (!before.includes(path)) leaks.add(path);
  }
  return [...leaks];
}
