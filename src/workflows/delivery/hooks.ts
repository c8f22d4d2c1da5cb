import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { runCommand } from "../../evidence/command.ts";
import { git, gitSetting } from "../../git/git.ts";
import type { Worktree } from "../../git/worktree.ts";
import { BelayError } from "../../model/error.ts";
import type { Supervised } from "../../runs/supervise.ts";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
const MAX_MESSAGE_BYTES = 1024 * 1024;

/** Whether there are hooks, or setup may install some. */
export async function mayHaveHooks(worktree: Worktree): Promise<boolean> {
  const usual = join(worktree.repository.gitDir, "hooks");
  return (await hookFolders(worktree)).some((folder) => folder !== usual || hooksIn(folder).length > 0);
}

/** Runs the hooks of a commit on the worktree, in the task's sandbox. Returns the message as they leave it. */
export async function runCommitHooks(run: Supervised, message: string): Promise<string> {
  const { journal, assignment } = run;
  const folder = (await hookFolders(run.worktree)).find((each) => hooksIn(each).length > 0);
  if (!folder) return message;
  const exchange = join(assignment.scratch, "hooks");
  const file = join(exchange, "COMMIT_EDITMSG");
  fs.mkdirSync(exchange, { recursive: true });
  fs.writeFileSync(file, message);
  const args = { "pre-commit": [], "prepare-commit-msg": [file, "message"], "commit-msg": [file] };
  const steps = [
    ["git", "add", "--all"],
    ...hooksIn(folder).map((hook) => [
      "git",
      "-c",
      `core.hooksPath=${folder}`,
      "hook",
      "run",
      hook,
      "--",
      ...args[hook],
    ]),
  ];
  const command = steps.map((words) => words.map(quote).join(" ")).join(" && ");

  journal.add({ kind: "hooks.started", payload: {} });
  const observer = { ...run, enclose: () => run.enclose("hooks", { folders: [exchange], programs: [folder] }) };
  const result = await runCommand(observer, "hooks", command, (text) =>
    journal.add({ kind: "hooks.output", payload: { text } }),
  );
  journal.add({ kind: "hooks.finished", payload: result });
  run.signal.throwIfAborted();
  if (!result.failure) return readMessage(file);
  const hint = "fix what it reports, give another --message, or pass --no-verify.";
  throw new BelayError("hook-failed", `A commit hook ${result.failure}, so nothing was delivered.`, hint);
}

/** The main checkout's come first, so that an agent cannot switch a hook off by editing it. */
async function hookFolders({ repository, path, base }: Worktree): Promise<string[]> {
  const configured = await gitSetting(repository, "core.hooksPath", "path");
  // Setup may have installed husky, whose setting lasts only as long as setup's sandbox.
  const husky = (await git(repository, ["ls-tree", base, ".husky"])) ? [join(path, ".husky/_")] : [];
  return configured
    ? [resolve(repository.path, configured), resolve(path, configured)]
    : [join(repository.gitDir, "hooks"), ...husky];
}

function hooksIn(folder: string): (typeof HOOKS)[number][] {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return HOOKS.filter((hook) => (fs.statSync(join(folder, hook), { throwIfNoEntry: false })?.mode ?? 0) & 0o111);
}

/** A hook could have put a link to a hidden file in its place. Its processes are gone, so one look is enough. */
function readMessage(file: string): string {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  const message = stats?.isFile() && stats.size < MAX_MESSAGE_BYTES ? fs.readFileSync(file, "utf8").trim() : "";
  if (message) return `${message}\n`;
  throw new BelayError("hook-failed", "A commit hook left no usable message.", "pass --no-verify.");
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
