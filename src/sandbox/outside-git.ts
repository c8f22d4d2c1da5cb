// A person runs Git in a task's worktree with their own rights. Hooks and filters start there, among the agent's
// files, so the worktree gets settings of its own. All else of the repository's Git directory is linked.
import * as fs from "node:fs";
import { join } from "node:path";
import { gitRecords } from "../git/git.ts";
import { OWN_SETTINGS } from "../git/repository.ts";
import type { Worktree } from "../git/worktree.ts";
import { ownStats } from "../process/paths.ts";
import { withoutCredentials } from "./credentials.ts";

type Setting = [key: string, value: string];

const UNLINKED = /^(config(\.worktree)?|hooks|.*\.(lock|pid))$/;
const OVERRIDES: Setting[] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];
const DROPPED = /^(include(if\..*)?\.path|extensions\.worktreeconfig|core\.(worktree|bare))$/;

export async function guardOutsideGit(worktree: Worktree): Promise<void> {
  const { gitDir, repository } = worktree;
  const records = await gitRecords(repository, ["config", "-z", "--list", "--show-scope"], { asUser: true });
  const settings = records.flatMap((record, at) => {
    const [, key = "", value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(record) ?? [];
    return at % 2 === 1 ? { scope: records[at - 1], key, value } : [];
  });
  const own = settings.filter(({ scope, key }) => (scope === "local" || scope === "worktree") && !DROPPED.test(key));
  // Where a sandbox cannot hide a part of a file, it reads this one.
  const copied = own.map(({ key, value }) => withoutCredentials(spell([key, value])));
  const redirected = settings.flatMap(({ key, value }) => inCheckout([key, value], repository.path));

  const folder = join(gitDir, OWN_SETTINGS);
  fs.mkdirSync(folder, { recursive: true });
  for (const name of new Set([...fs.readdirSync(repository.gitDir), "packed-refs"]))
    if (!UNLINKED.test(name) && !ownStats(join(folder, name)))
      fs.symlinkSync(join("../../..", name), join(folder, name));
  replace(join(folder, "config"), [...copied, ...[...OVERRIDES, ...redirected].map(spell)].join(""));
  replace(join(gitDir, "commondir"), `${OWN_SETTINGS}\n`);
  for (const submodule of worktree.submodules) await guardOutsideGit(submodule);
}

/** The same command, started in the main checkout. The files that Git names to it stay the worktree's. */
function inCheckout([key, command]: Setting, checkout: string): Setting[] {
  const enter = `cd '${checkout.replaceAll("'", "'\\''")}' || exit`;
  if (/^hook\..*\.command$/.test(key)) return [[key, "true"]];
  // Git LFS takes nothing from the worktree's files, and must find the worktree.
  if (!command || /^git[ -]lfs /.test(command)) return [];
  if (/^filter\..*\.(clean|smudge|process)$/.test(key)) return [[key, `${enter}; ${command}`]];
  if (/^merge\..*\.driver$/.test(key))
    return [[key, `top=$PWD; ${enter}; ${command.replace(/"?(%[OAB])"?/g, '"$top"/$1')}`]];
  if (!/^diff\.(external|.*\.(textconv|command))$/.test(key)) return [];
  const absolute = 'for a; do shift; [ -e "./$a" ] && a=$PWD/$a; set -- "$@" "$a"; done';
  return [[key, `${absolute}; ${enter}; ${command}`]];
}

function spell([key, value]: Setting): string {
  const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return `[${section}${subsection === undefined ? "" : ` ${quote(subsection)}`}]\n\t${name} = ${quote(value)}\n`;
}

function replace(file: string, content: string): void {
  fs.writeFileSync(`${file}.new`, content);
  fs.renameSync(`${file}.new`, file);
}
