// What must never be delivered is looked for in the files themselves, whatever their size, kind or attributes.

import { createReadStream } from "node:fs";
import type { Revised } from "../git/blobs.ts";
import { readObjects, revisedBetween, revisedIn } from "../git/blobs.ts";
import type { Commit } from "../git/commits.ts";
import type { GitPlace } from "../git/git.ts";
import { includedIn } from "../git/include.ts";
import { pointedAt } from "../git/lfs.ts";
import type { Work } from "../git/merge.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Concern } from "../model/evidence.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { Scan } from "../secrets/scan.ts";

const POINTER_BYTES = 200;
const CREDENTIAL = "what looks like a credential";

/** In the work as a whole, and then in each of the commits that lead to it. */
export async function findInContents(
  place: GitPlace | Worktree,
  work: Work,
  commits: Commit[],
  redactor: Redactor,
): Promise<Concern[]> {
  const [whole, committed] = await Promise.all([
    revisedBetween(place, work.baseCommit, work.tree),
    revisedIn(
      place,
      commits.map(({ id }) => id),
    ),
  ]);
  // A delivery takes these out of each commit.
  const included = "repository" in place ? includedIn(place) : {};
  const steps = committed.filter(({ path }) => !Object.hasOwn(included, path));
  const scans = await scanAll(
    place,
    [...whole, ...steps].map(({ blob }) => blob),
    redactor,
  );
  const isSuspect = ({ blob }: Revised): boolean => scans.has(blob);
  const suspects = [...whole, ...steps].filter(isSuspect);
  const earlier = await scanAll(
    place,
    suspects.flatMap((file) => file.earlier),
    redactor,
  );
  const concerns: Concern[] = [];
  for (const { commit, path, blob, earlier: replaced } of suspects) {
    const before = replaced.flatMap((id) => earlier.get(id) ?? []);
    const { secrets = [], markers = 0 } = scans.get(blob) ?? {};
    const isNew = [...secrets].some((secret) => !before.some((scan) => scan.secrets.has(secret)));
    if (isNew && !concerns.some((known) => known.kind === "credential" && known.path === path))
      concerns.push(commit ? inCommit(path, commit) : { kind: "credential", path, message: `adds ${CREDENTIAL}` });
    if (!commit && markers > (before[0]?.markers ?? 0))
      concerns.push({ kind: "conflict-markers", path, message: "has conflict markers" });
  }
  const telling = commits.filter(({ message }) => redactor.finds(message));
  return [...concerns, ...telling.map(({ id }) => inCommit("The message", id))];
}

function inCommit(path: string, commit: string): Concern {
  return { kind: "credential", path, message: `has ${CREDENTIAL} in commit ${commit.slice(0, 8)}`, commit };
}

/** Only those in which something is found. */
async function scanAll(
  place: GitPlace,
  blobs: string[],
  redactor: Redactor,
): Promise<Map<string, Pick<Scan, "secrets" | "markers">>> {
  const found = new Map<string, Pick<Scan, "secrets" | "markers">>();
  let scan = new Scan(redactor);
  let start = "";
  for await (const [id, piece] of readObjects(place, [...new Set(blobs)])) {
    if (piece) {
      scan.add(piece);
      start = (start + piece.toString("latin1", 0, POINTER_BYTES)).slice(0, POINTER_BYTES);
      continue;
    }
    const large = place.objects && pointedAt(place.objects, start);
    if (large) for await (const content of createReadStream(large)) scan.add(content);
    start = "";
    scan.end();
    if (scan.secrets.size > 0 || scan.markers > 0) found.set(id, { secrets: scan.secrets, markers: scan.markers });
    scan = new Scan(redactor);
  }
  return found;
}
