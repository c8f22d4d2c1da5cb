import { replayOnBase } from "../git/diff.ts";
import { pinTree } from "../git/pins.ts";
import { BelayError } from "../model/error.ts";
import { type Observer, runCommand } from "./command.ts";
import { observeTree } from "./tree.ts";

/** Runs setup, and records what it changed so that none of it is taken for the agent's work, nor any work for it. */
export async function runSetup(observer: Observer, command: string): Promise<void> {
  const { journal, signal, taskId, worktree } = observer;
  const before = await observeTree(observer);
  journal.add({ kind: "setup.started", payload: { command } });
  const result = await runCommand(observer, "setup", command, (text) =>
    journal.add({ kind: "setup.output", payload: { text } }),
  );
  const tree = result.failure
    ? null
    : await replayOnBase(worktree, before, await observeTree(observer), { untouchedOnly: true });
  if (tree) await pinTree(worktree, taskId, tree);
  journal.add({ kind: "setup.finished", payload: { ...result, tree } });
  await journal.flush();
  signal.throwIfAborted();
  if (!result.failure) return;
  const hint = "fix the cause. If the command itself is wrong, correct .belay/config.yaml and start a new task.";
  throw new BelayError("setup-failed", `Setup (${command}) ${result.failure}, so nothing after it was started.`, hint);
}
