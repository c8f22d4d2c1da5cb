// The user's Git hooks. They run in a clean checkout and its sandbox, since they start what an agent may have written.

import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { CleanCheckout, Subject } from "../../evidence/checkout.ts";
import { bringBack, withCleanCheckout } from "../../evidence/checkout.ts";
import { runCommand, type Site } from "../../evidence/command.ts";
import { layerFor } from "../../evidence/setup.ts";
import { withoutCredentials } from "../../git/address.ts";
import { git, gitSetting } from "../../git/git.ts";
import { pushAddress } from "../../git/remote.ts";
import { attachBranch } from "../../git/worktree.ts";
import { BelayError } from "../../model/error.ts";
import { readPlainFile } from "../../process/paths.ts";
import { quoteWord } from "../../process/shell.ts";
import type { Supervised } from "../../runs/supervise.ts";

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
const MAX_MESSAGE_BYTES = 1024 * 1024;

/** Those of the wanted hooks that there are, and their folder. */
interface Found<Hook> extends CleanCheckout {
  folder: string;
  hooks: Hook[];
}

export interface Push {
  remote: string;
  branch: string;
  commit: string;
  base: string;
  tree: string;
  /** What the remote has now. */
  tip: string | undefined;
}

/**
 * Runs the hooks of a commit on the whole change, and gives the worktree their edits. Returns the messages as they
 * leave them. The first is for Belay's own commit, and the others are of the task's.
 */
export async function runCommitHooks(run: Supervised, subject: Subject, messages: string[]): Promise<string[]> {
  const hooked = await withHooks(
    run,
    { ...subject, base: subject.head },
    COMMIT_HOOKS,
    async ({ site, tree, folder, hooks }) => {
      const exchange = join(run.places.scratch, "hooks");
      const files = messages.map((_, at) => join(exchange, `COMMIT_EDITMSG${at || ""}`));
      fs.mkdirSync(exchange, { recursive: true });
      for (const [at, file] of files.entries()) fs.writeFileSync(file, messages[at] ?? "");
      const calls = {
        "pre-commit": [[]],
        "prepare-commit-msg": files.slice(0, 1).map((file) => [file, "message"]),
        "commit-msg": files.map((file) => [file]),
      };
      const steps = hooks.flatMap((hook) =>
        calls[hook].map((args) =>
          commandOf(["git", "-c", `core.hooksPath=${folder}`, "hook", "run", hook, "--", ...args]),
        ),
      );
      // Also after a hook that failed, because one before it may have formatted the files.
      const failure = await runHooks(run, { ...site, folders: [exchange] }, steps.join(" && ")).finally(async () =>
        bringBack(run.worktree, subject.tree, await tree()),
      );
      if (!failure) return files.map(readMessage);
      const hint = "fix what it reports, squash with another message, or skip the hooks.";
      throw new BelayError("hook-failed", `A commit hook ${failure}, so nothing was delivered.`, hint, {
        option: "verify",
      });
    },
  );
  return hooked ?? messages;
}

/** As Git would run it, on the branch at the commit that is to be pushed. */
export async function runPushHook(run: Supervised, { remote, branch, commit, base, tree, tip }: Push): Promise<void> {
  const failure = await withHooks(run, { head: commit, base, tree }, ["pre-push"], async ({ site, folder }) => {
    attachBranch(site.worktree, branch);
    const ref = `refs/heads/${branch}`;
    const address = withoutCredentials(await pushAddress(run.worktree.repository, remote));
    const input = commandOf(["echo", ref, commit, ref, tip ?? "0".repeat(commit.length)]);
    // Belay uploads large files itself, since the sandbox has no sign-in.
    const hook = `GIT_LFS_SKIP_PUSH=1 ${commandOf([join(folder, "pre-push"), remote, address])}`;
    return runHooks(run, site, `${input} | ${hook}`);
  });
  if (!failure) return;
  const hint = "fix what it reports, or skip the hooks.";
  throw new BelayError("hook-failed", `The pre-push hook ${failure}, so nothing was pushed.`, hint, {
    option: "verify",
  });
}

/** Undefined if the user has none of these hooks. */
async function withHooks<Hook extends string, T>(
  run: Supervised,
  { base, ...subject }: Subject & { base: string },
  wanted: readonly Hook[],
  step: (found: Found<Hook>) => Promise<T>,
): Promise<T | undefined> {
  const { worktree } = run;
  const { repository } = worktree;
  const hooksIn = (folder: string): Hook[] => wanted.filter((hook) => isHook(folder, hook));
  const configured = await gitSetting(repository, "core.hooksPath", "path");
  // The main checkout's come first, so that an agent cannot switch a hook off by editing it.
  const users = resolve(repository.path, configured ?? join(repository.gitDir, "hooks"));
  const hasUsers = hooksIn(users).length > 0;
  // Setup may have installed husky, whose setting lasts only as long as setup's sandbox.
  const inTree = configured ?? ((await git(worktree, ["ls-tree", base, ".husky"])) && ".husky/_");
  if (!hasUsers && (!inTree || isAbsolute(inTree))) return undefined;

  const layer = await layerFor(run, { head: base, tree: subject.tree });
  return withCleanCheckout(run, subject, layer, async ({ site, tree }) => {
    const folder = hasUsers ? users : resolve(site.worktree.path, inTree);
    const installed = !hasUsers && layer ? hooksIn(join(layer.folder, "tree", inTree)) : [];
    const hooks = wanted.filter((hook) => [...hooksIn(folder), ...installed].includes(hook));
    // Husky's hooks start the scripts in the folder above theirs.
    const readable = hasUsers ? [basename(users) === "_" ? dirname(users) : users] : [];
    return hooks.length > 0 ? step({ site: { ...site, readable }, tree, folder, hooks }) : undefined;
  });
}

/** Returns why they failed, if they did. */
async function runHooks(run: Supervised, site: Site, command: string): Promise<string | null> {
  const { journal } = run;
  journal.add({ kind: "hooks.started", payload: {} });
  const result = await runCommand(run, { role: "hooks", command, site }, (text) =>
    journal.add({ kind: "hooks.output", payload: { text } }),
  );
  journal.add({ kind: "hooks.finished", payload: result });
  run.signal.throwIfAborted();
  return result.failure;
}

function commandOf(words: string[]): string {
  return words.map(quoteWord).join(" ");
}

function isHook(folder: string, name: string): boolean {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return false;
  return Boolean((fs.statSync(join(folder, name), { throwIfNoEntry: false })?.mode ?? 0) & 0o111);
}

/** A hook could have put a link to a hidden file in its place. Its processes are gone, so one look is enough. */
function readMessage(file: string): string {
  const message = readPlainFile(file, MAX_MESSAGE_BYTES)?.toString().trim();
  if (message) return `${message}\n`;
  throw new BelayError("hook-failed", "A commit hook left no usable message.", "skip the hooks.", { option: "verify" });
}
