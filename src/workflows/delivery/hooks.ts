import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { bringBack, withCleanCheckout } from "../../evidence/checkout.ts";
import { runCommand, type Site } from "../../evidence/command.ts";
import { layerFor } from "../../evidence/setup.ts";
import { git, gitSetting } from "../../git/git.ts";
import { findCommit } from "../../git/repository.ts";
import { BelayError } from "../../model/error.ts";
import type { Supervised } from "../../runs/supervise.ts";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
type Hook = (typeof HOOKS)[number];
const MAX_MESSAGE_BYTES = 1024 * 1024;

/** Runs the hooks of a commit in a clean checkout, and gives the worktree their edits. Returns the message as they leave it. */
export async function runCommitHooks(run: Supervised, tree: string, message: string): Promise<string> {
  const { worktree } = run;
  const { repository, base } = worktree;
  const configured = await gitSetting(repository, "core.hooksPath", "path");
  // The main checkout's come first, so that an agent cannot switch a hook off by editing it.
  const users = resolve(repository.path, configured ?? join(repository.gitDir, "hooks"));
  const hasUsers = hooksIn(users).length > 0;
  // Setup may have installed husky, whose setting lasts only as long as setup's sandbox.
  const inTree = configured ?? ((await git(repository, ["ls-tree", base, ".husky"])) && ".husky/_");
  if (!hasUsers && (!inTree || isAbsolute(inTree))) return message;

  const layer = await layerFor(run, { head: base, tree });
  const head = (await findCommit(worktree, "HEAD")) ?? base;
  return withCleanCheckout(run, { head, tree }, layer, async ({ site, tree: treeNow }) => {
    const folder = hasUsers ? users : resolve(site.worktree.path, inTree);
    const installed = !hasUsers && layer ? hooksIn(join(layer.folder, "tree", inTree)) : [];
    const hooks = HOOKS.filter((hook) => [...hooksIn(folder), ...installed].includes(hook));
    if (hooks.length === 0) return message;
    // Husky's hooks start the scripts in the folder above theirs.
    const readable = hasUsers ? [basename(users) === "_" ? dirname(users) : users] : [];
    // Also after a hook that failed, because one before it may have formatted the files.
    return runHooks(run, { ...site, readable }, { folder, hooks }, message).finally(async () =>
      bringBack(worktree, tree, await treeNow()),
    );
  });
}

async function runHooks(
  run: Supervised,
  site: Site,
  { folder, hooks }: { folder: string; hooks: Hook[] },
  message: string,
): Promise<string> {
  const { journal, places } = run;
  const exchange = join(places.scratch, "hooks");
  const file = join(exchange, "COMMIT_EDITMSG");
  fs.mkdirSync(exchange, { recursive: true });
  fs.writeFileSync(file, message);
  const args = { "pre-commit": [], "prepare-commit-msg": [file, "message"], "commit-msg": [file] };
  const steps = [
    ["git", "add", "--all"],
    ...hooks.map((hook) => ["git", "-c", `core.hooksPath=${folder}`, "hook", "run", hook, "--", ...args[hook]]),
  ];
  const command = steps.map((words) => words.map(quote).join(" ")).join(" && ");

  journal.add({ kind: "hooks.started", payload: {} });
  const result = await runCommand(run, { role: "hooks", command, site: { ...site, folders: [exchange] } }, (text) =>
    journal.add({ kind: "hooks.output", payload: { text } }),
  );
  journal.add({ kind: "hooks.finished", payload: result });
  run.signal.throwIfAborted();
  if (!result.failure) return readMessage(file);
  const hint = "fix what it reports, give another --message, or pass --no-verify.";
  throw new BelayError("hook-failed", `A commit hook ${result.failure}, so nothing was delivered.`, hint);
}

function hooksIn(folder: string): Hook[] {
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
