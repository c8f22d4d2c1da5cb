import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { readHomeSettings } from "../../config/home-settings.ts";
import { proposeNeeds } from "../../config/needs-proposal.ts";
import { proposeSettings } from "../../config/proposal.ts";
import {
  type RepositorySettings,
  readRepositorySettings,
  repositorySettingsFile,
} from "../../config/repository-settings.ts";
import { during } from "../../diagnostics/progress.ts";
import { ignoredEntries } from "../../git/ignored.ts";
import { findCommit, locateRepository, type Repository } from "../../git/repository.ts";
import { describeBlocked } from "../../model/sandbox.ts";
import { safe, safeLine } from "../../model/wording.ts";
import { flag } from "../../operations/fields.ts";
import { isEnvFile } from "../../secrets/variables.ts";
import { defaultHome } from "../../store/home.ts";
import { type SettingsTrial, trySettings } from "../../workflows/try-settings.ts";
import { catchInterrupt } from "../attend.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { canPrompt, EXIT, type Flags, note, print, write } from "../output.ts";
import { indent, paint } from "../text.ts";

/** A shell's code for a program that it cannot find. */
const NOT_FOUND = 127;
const SHOWN_LINES = 12;

export const init = command({
  summary: "Propose setup and checks for this repository",
  group: "Set up",
  more: "It writes `.belay/config.yaml` if there is none, and proposes a `.worktreeinclude`. It also shows the `repositories` settings that the project seems to need.",
  examples: [
    { line: "belay init", does: "Try the proposal, and write it" },
    { line: "belay init --no-try", does: "Write it without running it" },
  ],
  json: "`{file, written, setup, warm, checks, include, tried, repositories}`",
  own: { try: flag("run the proposal in the sandbox first") },
  async action(_, flags) {
    const { repository } = await locateRepository(process.cwd());
    const { path } = repository;
    const file = repositorySettingsFile(path);
    const user = readHomeSettings(defaultHome());
    const isNew = !existsSync(file);
    const proposal = isNew ? proposeSettings(path) : readRepositorySettings(path);

    // First, because the checks may need those files.
    const include = await during("Looking for ignored files", () => proposeIncluded(repository));
    const includeFile = join(path, ".worktreeinclude");
    const includeText = `# Ignored files that each task gets a copy of. Agents can read them.\n${include.join("\n")}\n`;
    const included = include.length > 0 && isNew && (await offer(includeFile, includeText, flags));

    const tried = isNew && flags.try !== false ? await tryOut(repository, proposal, flags) : null;
    const resultOf = (command?: string): SettingsTrial["commands"][number] | undefined =>
      tried?.commands.findLast((each) => each.command === command);
    const { setup, warm } = proposal;
    const checks = Object.fromEntries(
      Object.entries(proposal.checks).filter(([, command]) => resultOf(command)?.exitCode !== NOT_FOUND),
    );
    const isBroken = Boolean(resultOf(setup)?.failure);
    const written = isNew && !isBroken;
    if (written && !(await offer(file, spell({ setup, warm, checks }), flags))) return EXIT.interrupted;

    // Only shown: a repository's files must not be able to widen its own sandbox.
    const { allowHosts, env } = proposeNeeds(path, user);
    const needs = { ...(allowHosts.length > 0 && { sandbox: { allowHosts } }), ...(env.length > 0 && { env }) };
    const repositories = Object.keys(needs).length > 0 ? { [path]: needs } : {};
    const result = { file, written, setup: setup ?? null, warm: warm ?? null, checks, include, tried, repositories };
    const next =
      Object.keys(checks).length > 0 ? 'Next: belay run "what to do"' : "It names no test command, so add yours.";
    await print(flags, result, () =>
      [
        ...(included ? [`Wrote ${safeLine(includeFile)}.`] : []),
        ...(include.length > 0 && !isNew
          ? [`To give tasks ${include.join(", ")}, list that in .worktreeinclude.`]
          : []),
        isBroken
          ? "Its setup fails, so no settings were written."
          : written
            ? `Wrote ${safeLine(file)}.`
            : `Kept ${safeLine(file)}. Delete it for a new proposal.`,
        ...(path in repositories
          ? [
              `\nThe project seems to need more than a sandbox gives. Add what you agree with to ${safeLine(user.file)}:\n`,
              indent(stringify({ repositories }, { lineWidth: 0 })),
            ]
          : []),
        isBroken ? "Fix the cause and run this again, or write them as they are with --no-try." : next,
      ].join("\n"),
    );
    return isBroken ? EXIT.failed : EXIT.done;
  },
});

/** The ignored `.env` files, but for those of a deployment. */
async function proposeIncluded(repository: Repository): Promise<string[]> {
  if (existsSync(join(repository.path, ".worktreeinclude"))) return [];
  const files = (await ignoredEntries(repository)).filter(isEnvFile);
  return files.filter((name) => !/\.env\.(prod|stag)/.test(name)).map((name) => `/${name.replace(/[*?[\\]/g, "\\$&")}`);
}

async function tryOut(
  repository: Repository,
  proposal: RepositorySettings,
  flags: Flags,
): Promise<SettingsTrial | null> {
  const hasCommands = proposal.setup !== undefined || Object.keys(proposal.checks).length > 0;
  if (!hasCommands || !(await findCommit(repository, "HEAD"))) return null;
  note("Trying the proposal in the sandbox. --no-try skips that.");
  const { store, actor } = await connect();
  const tried = await during("Trying the proposal", () =>
    trySettings(store, process.cwd(), proposal, { actor, signal: catchInterrupt().signal }),
  );
  if (!tried) note("There is no sandbox here, so it was not tried.");
  if (tried && !flags.json) await write(`${renderTrial(tried)}\n\n`);
  const checks = Object.values(proposal.checks);
  if (tried?.commands.some(({ command, failure }) => failure && checks.includes(command)))
    note("A check may fail for now. If it passes in your own shell, look for the cause before you rely on it.");
  return tried;
}

function renderTrial({ commands, blocked }: SettingsTrial): string {
  const results = commands.map(({ command, failure, exitCode, output }) => {
    if (!failure) return `${paint("green", "✓")} ${safeLine(command)}`;
    const end = safe(output).trimEnd().split("\n").slice(-SHOWN_LINES).join("\n");
    const fate = exitCode === NOT_FOUND ? ", for want of a program" : "";
    return `${paint("red", "✗")} ${safeLine(command)} ${failure}${fate}\n${indent(end)}`;
  });
  const hints = blocked.map((each) => `! ${safeLine(describeBlocked(each))}.\n  hint: ${safeLine(each.hint)}`);
  return [...results, ...hints].join("\n");
}

function spell({ setup, warm, checks }: RepositorySettings): string {
  const yaml = (value: object): string => stringify(value, { lineWidth: 0 });
  return [
    "# Installs what the checks need. It runs again when a file that it read changes.",
    setup ? yaml({ setup }) : "# setup: make install\n",
    ...(warm ? ["# Fills the compiler's cache once, so that checks build only what changed.", yaml({ warm })] : []),
    "# Belay runs these itself after each turn.",
    Object.keys(checks).length > 0 ? yaml({ checks }) : "# checks:\n#   test: make test\n",
  ].join("\n");
}

/** Writes the file, unless a person declines. */
async function offer(file: string, content: string, flags: Flags): Promise<boolean> {
  if (!flags.json) await write(`${indent(safe(content))}\n`);
  if (canPrompt(flags)) {
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: `Write this to ${safeLine(file)}?` })) !== true) return false;
  }
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content, { flag: "wx" });
  return true;
}
