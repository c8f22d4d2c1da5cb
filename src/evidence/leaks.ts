import { createReadStream } from "node:fs";
import { readCommits } from "../git/commits.ts";
import { gitRecords } from "../git/git.ts";
import type { Part } from "../git/parcel.ts";
import { Redactor } from "../secrets/redactor.ts";
import { Scan } from "../secrets/scan.ts";

/** A password such as "postgres" is in many an honest file. */
const WORD = /^[a-z]{1,12}$/;

/** The files of a part that hold a secret of this machine's, which they do not in the known `trees`. Binary ones count. */
export async function findLeaks(
  { place, tips }: Part,
  { held, trees: known }: { held: string[]; trees: string[] },
  redactor: Redactor,
): Promise<string[]> {
  const secrets = searchable(redactor);
  if (secrets.length === 0 || tips.length === 0) return [];
  const commits = await readCommits(place, tips, held);
  const trees = [...tips, ...commits.map(({ id }) => id)];
  const holding = async (where: string[], input: string): Promise<string[]> => {
    const args = ["grep", "--files-with-matches", "--fixed-strings", "--no-color", "-z", "-f", "-", ...new Set(where)];
    return (await gitRecords(place, args, { input, accept: [1] })).map((name) => name.slice(name.indexOf(":") + 1));
  };
  const telling = commits.filter(({ message }) => secrets.some((secret) => message.includes(secret)));
  const leaks = new Set(telling.map(({ id }) => `the message of commit ${id.slice(0, 8)}`));
  if ((await holding(trees, secrets.join("\n"))).length === 0) return [...leaks];
  for (const secret of secrets) {
    const before = await holding(known, secret);
    for (const path of await holding(trees, secret)) if (!before.includes(path)) leaks.add(path);
  }
  return [...leaks];
}

export async function findLeaksInFiles(files: string[], redactor: Redactor): Promise<string[]> {
  const secrets = searchable(redactor);
  const leaks: string[] = [];
  for (const file of secrets.length > 0 ? files : []) {
    const scan = new Scan(new Redactor(secrets));
    for await (const piece of createReadStream(file)) scan.add(piece);
    scan.end();
    if ([...scan.secrets].some((found) => secrets.some((secret) => found.includes(secret)))) leaks.push(file);
  }
  return leaks;
}

/** Git looks line by line, so a secret of several lines is known by its longest. */
function searchable(redactor: Redactor): string[] {
  const longestLine = (value: string): string => value.split("\n").reduce((a, b) => (b.length > a.length ? b : a));
  return redactor
    .values()
    .filter((value) => !WORD.test(value))
    .map(longestLine);
}
