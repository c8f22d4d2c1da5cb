import { takeIn } from "../git/intake.ts";
import type { Worktree } from "../git/worktree.ts";
import { toProblem } from "../model/error.ts";
import { defuseRepositories } from "../sandbox/planted-git.ts";
import type { Journal } from "./journal.ts";

/** Once a sandbox that could write the worktree has closed: disarms what was planted there `since`, and takes in its commits. */
export async function takeFromSandbox(worktree: Worktree, since: number, journal: Journal): Promise<void> {
  for (const payload of await defuseRepositories(worktree, since)) journal.add({ kind: "sandbox.blocked", payload });
  for (const text of await takeIn(worktree).catch(describeLeftOut))
    journal.add({ kind: "agent.notice", payload: { text } });
}

/** The turn's outcome stands, or `retry` would send it again. */
function describeLeftOut(error: unknown): string[] {
  return [`The agent's commits are taken in before its next turn, since that failed now: ${toProblem(error).message}`];
}
