import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Subject } from "../../evidence/checkout.ts";
import { bringBack, withCleanCheckout } from "../../evidence/checkout.ts";
import { runCommand, type Site } from "../../evidence/command.ts";
import { layerFor } from "../../evidence/setup.ts";
import { git, gitSetting } from "../../git/git.ts";
import { BelayError } from "../../model/error.ts";
import { readPlainFile } from "../../process/paths.ts";
import { quoteWord } from "../../process/shell.ts";
import type { Supervised } from "../../runs/supervise.ts";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
type Hook = (typeof HOOKS)[number];
const MAX_MESSAGE_BYTES = 1024 * 1024;

/**
 * Runs the hooks of a commit on the whole change, in a clean checkout, and gives the worktree their edits. Returns the
 * messages as they leave them. The first is for Belay's own commit, and the others are of the task's.
 */
export async function runCommitHooks(run: Supervised, subject: Subject, messages: string[]): Promise<string[]> {
  const { worktree } = run;
  const { repository } = worktree;
  const { head: base, tree } = subject;
  const configured = await gitSetting(repository, "core.hooksPath", "path");
  // The main checkout's come first, so that an agent cannot switch a hook off by editing it.
  const users = resolve(repository.path, configured ?? join(repository.gitDir, "hooks"));
  const hasUsers = hooksIn(users).length > 0;
  // Setup may have installed husky, whose setting lasts only as long as setup's sandbox.
  const inTree = configured ?? ((await git(worktree, ["ls-tree", base, ".husky"])) && ".husky/_");
  if (!hasUsers && (!inTree || isAbsolute(inTree))) return messages;

  const layer = await layerFor(run, subject);
  return withCleanCheckout(run, subject, layer, async ({ site, tree: treeNow }) => {
    const folder = hasUsers ? users : resolve(site.worktree.path, inTree);
    const installed = !hasUsers && layer ? hooksIn(join(layer.folder, "tree", inTree)) : [];
    const hooks = HOOKS.filter((hook) => [...hooksIn(folder), ...installed].includes(hook));
    if (hooks.length === 0) return messages;
    // Husky's hooks start the scripts in the folder above theirs.
    const readable = hasUsers ? [basename(users) === "_" ? dirname(users) : users] : [];
    // Also after a hook that failed, because one before it may have formatted the files.
    return runHooks(run, { ...site, readable }, { folder, hooks }, messages).finally(async () =>
      bringBack(worktree, tree, await treeNow()),
    );
  });
}

async function runHooks(
  run: Supervised,
  site: Site,
  { folder, hooks }: { folder: string; hooks: Hook[] },
  messages: string[],
): Promise<string[]> {
  const { journal, places } = run;
  const exchange = join(places.scratch, "hooks");
  const files = messages.map((_, at) => join(exchange, `COMMIT_EDITMSG${at || ""}`));
  fs.mkdirSync(exchange, { recursive: true });
  for (const [at, file] of files.entries()) fs.writeFileSync(file, messages[at] ?? "");
  const calls = {
    "pre-commit": [[]],
    "prepare-commit-msg": files.slice(0, 1).map((file) => [file, "message"]),
    "commit-msg": files.map((file) => [file]),
  };
  const steps = hooks.flatMap((hook) =>
    calls[hook].map((args) => ["git", "-c", `core.hooksPath=${folder}`, "hook", "run", hook, "--", ...args]),
  );
  const command = steps.map((words) => words.map(quoteWord).join(" ")).join(" && ");

  journal.add({ kind: "hooks.started", payload: {} });
  const result = await runCommand(run, { role: "hooks", command, site: { ...site, folders: [exchange] } }, (text) =>
    journal.add({ kind: "hooks.output", payload: { text } }),
  );
  journal.add({ kind: "hooks.finished", payload: result });
  run.signal.throwIfAborted();
  if (!result.failure) return files.map(readMessage);
  const hint = "fix what it reports, squash with another message, or skip the hooks.";
  throw new BelayError("hook-failed", `A commit hook ${result.failure}, so nothing was delivered.`, hint, {
    option: "verify",
  });
}

function hooksIn(folder: string): Hook[] {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return HOOKS.filter((hook) => (fs.statSync(join(folder, hook), { throwIfNoEntry: false })?.mode ?? 0) & 0o111);
}

/** A hook could have put a link to a hidden file in its place. Its processes are gone, so one look is enough. */
function readMessage(file: string): string {
  const message = readPlainFile(file, MAX_MESSAGE_BYTES)?.toString().trim();
  if (message) return `${message}\n`;
  throw new BelayError("hook-failed", "A commit hook left no usable message.", "skip the hooks.", { option: "verify" });
}
