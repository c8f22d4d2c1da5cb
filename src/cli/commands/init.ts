import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { stringify } from "yaml";
import { readHomeSettings } from "../../config/home-settings.ts";
import { proposeNeeds } from "../../config/needs-proposal.ts";
import { proposeSettings } from "../../config/proposal.ts";
import {
  type RepositorySettings,
  readRepositorySettings,
  repositorySettingsFile,
} from "../../config/repository-settings.ts";
import { locateRepository } from "../../git/repository.ts";
import { safeLine } from "../../model/wording.ts";
import { defaultHome } from "../../store/home.ts";
import { canPrompt, EXIT, type ExitCode, type Flags, print, write } from "../output.ts";
import { indent } from "../text.ts";

export async function init(flags: Flags): Promise<ExitCode> {
  const { path } = (await locateRepository(process.cwd())).repository;
  const file = repositorySettingsFile(path);
  const user = readHomeSettings(defaultHome());
  const written = !existsSync(file);
  const { setup, checks } = written ? proposeSettings(path) : readRepositorySettings(path);
  if (written && !(await offer(file, { setup, checks }, flags))) return EXIT.interrupted;

  // Only shown: a repository's files must not be able to widen its own sandbox.
  const { allowHosts, env } = proposeNeeds(path, user);
  const needs = { ...(allowHosts.length > 0 && { sandbox: { allowHosts } }), ...(env.length > 0 && { env }) };
  const repositories = Object.keys(needs).length > 0 ? { [path]: needs } : {};
  return print(flags, { file, written, setup: setup ?? null, checks, repositories }, () =>
    [
      written ? `Wrote ${safeLine(file)}.` : `Kept ${safeLine(file)}. Delete it for a new proposal.`,
      ...(path in repositories
        ? [
            `\nThe project seems to need more than a sandbox gives. Add what you agree with to ${safeLine(user.file)}:\n`,
            indent(stringify({ repositories }, { lineWidth: 0 })),
          ]
        : []),
      Object.keys(checks).length > 0 ? 'Next: belay run "what to do"' : "It names no test command, so add yours.",
    ].join("\n"),
  );
}

/** Writes the file, unless a person declines. */
async function offer(file: string, { setup, checks }: RepositorySettings, flags: Flags): Promise<boolean> {
  const content = [
    "# Runs once in each new worktree, before the agent starts.",
    setup ? stringify({ setup }, { lineWidth: 0 }) : "# setup: make install\n",
    "# Belay runs these itself after each turn.",
    Object.keys(checks).length > 0 ? stringify({ checks }, { lineWidth: 0 }) : "# checks:\n#   test: make test\n",
  ].join("\n");

  if (!flags.json) await write(`${indent(content)}\n`);
  if (canPrompt(flags)) {
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: `Write this to ${safeLine(file)}?` })) !== true) return false;
  }
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content, { flag: "wx" });
  return true;
}
