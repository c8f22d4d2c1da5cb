// How a run's files get back to the board, also after the process that carried the run has died.
import { existsSync } from "node:fs";
import { findLeaks } from "../evidence/leaks.ts";
import type { Settlement, Ticket } from "../fleet/protocol.ts";
import { createBundle, sentCommit } from "../git/bundle.ts";
import { commitTree, git } from "../git/git.ts";
import { snapshot } from "../git/snapshot.ts";
import type { Worktree } from "../git/worktree.ts";
import { nameSome } from "../model/abridge.ts";
import { BelayError, toProblem } from "../model/error.ts";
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

/** `sent` is the board's tree, and `start` the same as it was read here. */
interface RunFiles extends Pick<Assignment, "environment"> {
  worktree: Worktree;
  sent: string;
  start: string;
  setupTree?: string;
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
  ending: Omit<Settlement, "commit">,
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
    const { returned } = await client.call("settle", { ...ending, outcome, commit });
    if (files && returned) await git(files.worktree.repository, ["update-ref", "-d", unreturnedRef(runId)]);
  } finally {
    if (kept || !files || !existsSync(files.worktree.path)) removeFolder(scratch);
  }
}

/** `commit` ends a chain from `sent` with one commit for each of the trees in `steps`. */
interface Kept {
  sent: string;
  steps: string[];
  commit: string;
}

async function keepFiles(runId: string, files: RunFiles): Promise<Kept> {
  const { worktree, start, setupTree } = files;
  const { repository } = worktree;
  const [tree, sent] = await Promise.all([snapshot(worktree), sentCommit(repository, files.sent, worktree.base)]);
  let commit = sent;
  const steps = [setupTree ?? [], start, tree].flat();
  for (const step of steps) commit = await commitTree(repository, step, commit, runId);
  await git(repository, ["update-ref", unreturnedRef(runId), commit]);
  return { sent, steps, commit };
}

async function sendFiles(
  places: Places,
  client: RunClient,
  taskId: string,
  files: RunFiles,
  { sent, steps, commit }: Kept,
): Promise<string> {
  const { worktree, environment } = files;
  const { repository } = worktree;
  const leaks = await findLeaks(repository, [worktree.base, files.sent], steps, redactorFor(environment));
  if (leaks.length > 0) {
    const message = `The files stay on the worker, because one of its credentials is in ${nameSome(leaks, NAMED_PATHS)}.`;
    throw new BelayError(
      "credential-in-files",
      message,
      `ask the agent to take it out, with \`belay send ${taskId} "…"\`.`,
    );
  }
  const file = places.scratch(taskId, "result.bundle");
  await createBundle(repository, taskId, file, commit, [sent]);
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
