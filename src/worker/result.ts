// How a run's files get back to the board, also after the process that carried the run has died.

import { existsSync } from "node:fs";
import type { Order, Settlement, Ticket } from "../cluster/protocol.ts";
import { findLeaks, findLeaksInFiles } from "../evidence/leaks.ts";
import { commitTree, git } from "../git/git.ts";
import { takeIn } from "../git/intake.ts";
import { largeFile, largeFilesIn } from "../git/lfs.ts";
import { handOver } from "../git/objects.ts";
import { packParts, partsOf } from "../git/parcel.ts";
import { snapshot } from "../git/snapshot.ts";
import { readState } from "../git/state.ts";
import { linkedIn } from "../git/submodules.ts";
import type { GitState, Worktree } from "../git/worktree.ts";
import { headOf } from "../git/worktree.ts";
import { nameSome } from "../model/abridge.ts";
import { BelayError, toProblem } from "../model/error.ts";
import { step } from "../model/step.ts";
import type { Outcome } from "../model/task.ts";
import { readNote, writeNote } from "../process/note.ts";
import { removeFolder } from "../process/remove.ts";
import { ProcessTree } from "../process/tree.ts";
import { outcomeOfError } from "../runs/outcome.ts";
import type { Assignment } from "../runs/port.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { restoreState } from "../sandbox/state-guard.ts";
import type { RunClient } from "./board-client.ts";
import { unreturnedRef } from "./checkout.ts";
import { lastResultRef } from "./mirror.ts";
import type { Places } from "./places.ts";

const NAMED_PATHS = 5;

/** What it takes to finish a run. It is on the disk for as long as the run is unfinished. */
export interface OpenRun {
  ticket: Ticket;
  /** Set once the agent may change files. */
  files?: RunFiles;
}

/** `sent` is the board's tree, and `start` the same as it was read here. The board has what is `held`. */
interface RunFiles extends Pick<Assignment, "environment">, Pick<Order, "held" | "largeFiles"> {
  worktree: Worktree;
  sent: string;
  start: string;
}

const noteOf = (places: Places, taskId: string): string => places.scratch(taskId, "run.json");

export function noteOpenRun(places: Places, run: OpenRun): void {
  writeNote(noteOf(places, run.ticket.taskId), run, { flush: true });
}

export function openRunOf(places: Places, taskId: string): OpenRun | undefined {
  return readNote(noteOf(places, taskId));
}

/**
 * Ends what is left of the run, keeps its files under a ref, and gives both files and outcome to the board. If the files
 * cannot be kept, as on a full disk, the run stays open here, so that nothing replaces them before another try.
 */
export async function finishRun(
  places: Places,
  client: RunClient,
  { ticket, files }: OpenRun,
  ending: Omit<Settlement, "commit" | "state">,
): Promise<void> {
  const { runId, taskId } = ticket;
  const scratch = places.scratch(taskId);
  let { outcome } = ending;
  let kept: Kept | undefined;
  let commit: string | null = null;
  try {
    await new ProcessTree(runId).end();
    restoreState(scratch);
    if (files) {
      kept = await keepFiles(runId, files);
      commit = await sendFiles(places, client, taskId, files, kept);
    }
  } catch (error) {
    outcome = redactorFor(files?.environment).data(withoutFiles(outcome, error));
  }
  try {
    const { returned } = await client.call("settle", {
      ...ending,
      outcome,
      commit,
      state: commit && kept ? kept.state : null,
    });
    if (files && returned) await git(files.worktree.repository, ["update-ref", "-d", unreturnedRef(runId)]);
  } finally {
    if (kept || !files || !existsSync(files.worktree.path)) removeFolder(scratch);
  }
}

/** `commit` has the run's files. Its parents have those that the run began with, and its commits. */
interface Kept {
  tree: string;
  state: GitState;
  commit: string;
}

async function keepFiles(runId: string, { worktree, start }: RunFiles): Promise<Kept> {
  await takeIn(worktree);
  const [tree, state] = await Promise.all([snapshot(worktree), readState(worktree)]);
  const began = await commitTree(worktree, start, worktree.base, runId);
  const commit = await commitTree(worktree, tree, [began, headOf(worktree)], runId);
  await handOver(worktree, [commit, ...(await linkedIn(worktree, tree)).map((link) => link.commit)]);
  await git(worktree.repository, ["update-ref", unreturnedRef(runId), commit]);
  return { tree, state, commit };
}

async function sendFiles(
  places: Places,
  client: RunClient,
  taskId: string,
  files: RunFiles,
  { tree, state, commit }: Kept,
): Promise<string> {
  const { worktree, environment, held, start, sent } = files;
  const { repository, objects } = worktree;
  const parts = await partsOf(worktree, [commit, start, tree], state);
  const large = largeFilesIn(objects).filter((hash) => !files.largeFiles?.includes(hash));
  const redactor = redactorFor(environment);
  const leaks = [
    ...(
      await Promise.all(parts.map((part) => findLeaks(part, { held, trees: [worktree.base, sent] }, redactor)))
    ).flat(),
    ...(
      await findLeaksInFiles(
        large.map((hash) => largeFile(objects, hash)),
        redactor,
      )
    ).map(() => "a Git LFS file"),
  ];
  if (leaks.length > 0) {
    const message = `The files stay on the worker, because one of its credentials is in ${nameSome(leaks, NAMED_PATHS)}.`;
    throw new BelayError("credential-in-files", message, "ask the agent to take it out.", {
      next: step("send", taskId),
    });
  }
  for (const hash of large) await client.upload(largeFile(objects, hash), `large/${hash}`);
  const file = places.scratch(taskId, "result.pack");
  await packParts(parts, held, file);
  await client.upload(file);
  await git(repository, ["update-ref", lastResultRef(taskId), commit]);
  return commit;
}

/** A turn that completed stays so, or `retry` would send it again. */
function withoutFiles(outcome: Outcome | null, error: unknown): Outcome {
  const failure = outcomeOfError(error, true);
  return outcome && failure.state === "failed"
    ? { ...outcome, error: toProblem(error) }
    : { ...failure, state: "recovery-required" };
}
