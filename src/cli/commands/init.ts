import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { stringify } from "yaml";
import { proposeSettings } from "../../config/proposal.ts";
import { repositorySettingsFile } from "../../config/repository-settings.ts";
import { locateRepository } from "../../git/repository.ts";
import { BelayError } from "../../model/error.ts";
import { canPrompt, EXIT, type ExitCode, type Flags, print, write } from "../output.ts";
import { indent, safeLine } from "../text.ts";

export async function init(flags: Flags): Promise<ExitCode> {
  const { path } = (await locateRepository(process.cwd())).repository;
  const file = repositorySettingsFile(path);
  if (existsSync(file))
    throw new BelayError("settings-exist", `${file} already exists.`, "edit it, or delete it for a new proposal.");

  const { setup, checks } = proposeSettings(path);
  const found = Object.keys(checks).length > 0;
  const content = [
    "# Runs once in each new worktree, before the agent starts.",
    setup ? stringify({ setup }, { lineWidth: 0 }) : "# setup: make install\n",
    "# Belay runs these itself after each turn.",
    found ? stringify({ checks }, { lineWidth: 0 }) : "# checks:\n#   test: make test\n",
  ].join("\n");

  if (!flags.json) await write(`${indent(content)}\n`);
  if (canPrompt(flags)) {
    const { confirm } = await import("@clack/prompts");
    if ((await confirm({ message: `Write this to ${safeLine(file)}?` })) !== true) return EXIT.interrupted;
  }
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content, { flag: "wx" });
  const advice = found ? 'Next: belay run "what to do"' : "Belay recognised no test command here, so add yours.";
  return print(flags, { file, setup: setup ?? null, checks }, () => `Wrote ${safeLine(file)}. ${advice}`);
}
