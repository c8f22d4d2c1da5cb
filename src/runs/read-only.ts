import { differences, type Fingerprint, fingerprint } from "../evidence/fingerprint.ts";
import { nameSome } from "../model/abridge.ts";
import { BelayError, toProblem } from "../model/error.ts";
import type { Outcome } from "../model/task.ts";
import { outcomeOfError } from "./outcome.ts";
import type { Supervised } from "./supervise.ts";
import type { Additions } from "./turn.ts";

const RECORDED_PATHS = 50;
const NAMED_PATHS = 5;

/** A turn that must leave the repository as it found it, whatever its runtime and its sandbox did to see to that. */
export async function readOnlyTurn(
  { turn, worktree, assignment, journal }: Supervised,
  additions: Additions = {},
): Promise<Outcome> {
  if (!turn) throw new Error(`Run ${assignment.runId} has no turn`);
  const read = (): Promise<Fingerprint> =>
    fingerprint(worktree, assignment.branch).catch((cause: unknown) => {
      const message = `The repository cannot be read, so a change to it would not show: ${toProblem(cause).message}`;
      throw new BelayError("repository-unreadable", message, `look at ${worktree.path}.`, { cause });
    });
  const requireUnchanged = async (before: Fingerprint): Promise<void> => {
    const changed = differences(before, await read());
    journal.add({ kind: "repository.compared", payload: { changed: changed.slice(0, RECORDED_PATHS) } });
    if (changed.length === 0) return;
    const message = `The repository changed during a read-only turn: ${nameSome(changed, NAMED_PATHS)}.`;
    throw new BelayError("repository-changed", message, `the changes are left as they are, in ${worktree.path}.`);
  };
  const before = await read();
  return turn.run({
    ...additions,
    judge: (outcome) =>
      requireUnchanged(before).then(
        () => additions.judge?.(outcome) ?? outcome,
        (error: unknown) => outcomeOfError(error, true),
      ),
  });
}
