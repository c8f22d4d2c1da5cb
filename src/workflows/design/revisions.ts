import type { Revision } from "../../model/design.ts";
import { BelayError } from "../../model/error.ts";
import { readPayloads } from "../../store/events.ts";
import { runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { titleOf } from "../../tasks/prompt.ts";

type Made = Revision & { runId: string };

/** Oldest first. A turn that was judged ready makes one, and so does going back to an earlier one. */
export function revisionsOf(store: Store, designId: string): Made[] {
  const revisions: Made[] = [];
  for (const { id: runId, job, prompt, startedAt } of runsOf(store, designId)) {
    const [judged] = readPayloads(store, runId, "design.judged");
    const [restored] = job.purpose === "rewind" ? readPayloads(store, runId, "tree.restored") : [];
    const again = revisions.find(({ tree }) => tree === restored?.tree);
    const tree = judged?.outcome === "ready" ? judged.tree : again?.tree;
    const title = again ? `Revision ${again.number}, restored` : titleOf(prompt ?? "");
    if (tree) revisions.push({ number: revisions.length + 1, tree, at: startedAt ?? "", title, runId });
  }
  return revisions;
}

/** The default is the newest. */
export function getRevision(store: Store, designId: string, number: number | undefined): Made {
  const revisions = revisionsOf(store, designId);
  const revision = revisions[(number ?? revisions.length) - 1];
  if (revision) return revision;
  const message = `Design ${designId} has no revision${number === undefined ? " yet" : ` ${number}`}.`;
  throw new BelayError("unknown-revision", message, "choose one that the design lists.");
}
