// Only the shell that started a run is sure to know its secrets. So the run notes where they are in the task's files,
// and any other process reads them from there. The note itself holds none.

import { isDeepStrictEqual } from "node:util";
import { readObjects, revisedBetween, revisedIn } from "../git/blobs.ts";
import { historyOf } from "../git/history.ts";
import { presentObjects, secretPlacesFile } from "../git/objects.ts";
import type { Worktree } from "../git/worktree.ts";
import { readNote, writeNote } from "../process/note.ts";
import type { Redactor } from "../secrets/redactor.ts";

interface Place {
  blob: string;
  /** In bytes. */
  start: number;
  length: number;
}

export async function noteSecretPlaces(worktree: Worktree, tree: string, redactor: Redactor): Promise<void> {
  const sought = new Set(redactor.values().map((value) => Buffer.from(value)));
  if (sought.size === 0) return;
  const { base, own } = await historyOf(worktree);
  const commits = own.map(({ id }) => id);
  const revised = await Promise.all([revisedBetween(worktree, base, tree), revisedIn(worktree, commits)]);
  const places = [...placesIn(worktree)];
  const overlap = Math.max(...[...sought].map(({ length }) => length));
  for await (const { blob, start, bytes } of windowsOf(worktree, revised.flat(), overlap))
    for (const secret of sought) {
      const at = bytes.indexOf(secret);
      if (at < 0) continue;
      sought.delete(secret);
      const place = { blob, start: start + at, length: secret.length };
      if (!places.some((known) => isDeepStrictEqual(known, place))) places.push(place);
    }
  if (places.length > 0) writeNote(secretPlacesFile(worktree.objects), places, { flush: true });
}

/** The secrets that runs have found in the task's files. */
export async function secretsInWork(worktree: Worktree): Promise<string[]> {
  const noted = placesIn(worktree);
  if (noted.length === 0) return [];
  const present = await presentObjects(
    worktree,
    noted.map(({ blob }) => blob),
  );
  const places = noted.filter(({ blob }) => present.includes(blob));
  const secrets = new Set<string>();
  const overlap = Math.max(0, ...places.map(({ length }) => length));
  for await (const { blob, start, bytes } of windowsOf(worktree, places, overlap))
    for (const place of places) {
      const from = place.start - start;
      if (place.blob === blob && from >= 0 && from + place.length <= bytes.length)
        secrets.add(bytes.toString("utf8", from, from + place.length));
    }
  return [...secrets];
}

/** Each piece of the files, led by the last `overlap` bytes before it, so that no secret is cut in two. */
async function* windowsOf(
  worktree: Worktree,
  files: { blob: string }[],
  overlap: number,
): AsyncGenerator<{ blob: string; start: number; bytes: Buffer }> {
  let bytes = Buffer.alloc(0);
  let end = 0;
  for await (const [blob, piece] of readObjects(worktree, [...new Set(files.map(({ blob }) => blob))])) {
    bytes = piece ? Buffer.concat([bytes.subarray(-overlap), piece]) : Buffer.alloc(0);
    end = piece ? end + piece.length : 0;
    if (piece) yield { blob, start: end - bytes.length, bytes };
  }
}

function placesIn(worktree: Worktree): Place[] {
  return readNote<Place[]>(secretPlacesFile(worktree.objects)) ?? [];
}
