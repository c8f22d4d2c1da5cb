// A task's Git directory has a copy of the repository's settings. A person runs Git there with their own rights, and
// hooks and filters would start among a confined agent's files, so for such a task those are changed.

import { join } from "node:path";
import { replaceFile } from "../process/note.ts";
import { quoteWord } from "../process/shell.ts";
import { withoutCredentials } from "../secrets/settings.ts";
import { gitRecords, lfsFolder } from "./git.ts";
import { ownFile } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

export type Setting = [key: string, value: string];

/** What describes the repository's own folders. */
const DROPPED =
  /^(include(if\..*)?\.path|extensions\..*|lfs\.storage|index\.sparse|core\.(repositoryformatversion|worktree|bare|splitindex|sparsecheckout(cone)?|logallrefupdates))$/;
const UPKEEP: Setting[] = [
  ["gc.auto", "0"],
  ["gc.packRefs", "false"],
  ["maintenance.auto", "false"],
  ["core.splitIndex", "false"],
  ["core.warnAmbiguousRefs", "false"],
];
const DISARMED: Setting[] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
];
const SHA1_DIGITS = 40;

/** What the Git directory's own `config` begins with. */
export function layoutSettings({ base, repository: { sparse } }: Worktree): Setting[] {
  const isSha1 = base.length === SHA1_DIGITS;
  const wanted: [boolean, string, string][] = [
    [true, "core.repositoryformatversion", isSha1 ? "0" : "1"],
    [true, "core.bare", "false"],
    [!isSha1, "extensions.objectFormat", "sha256"],
    [sparse !== undefined, "core.sparseCheckout", "true"],
    [sparse?.cone === true, "core.sparseCheckoutCone", "true"],
  ];
  return wanted.flatMap(([isWanted, ...setting]) => (isWanted ? [setting] : []));
}

export function startSettings(worktree: Worktree): void {
  const settings: Setting[] = [
    ...layoutSettings(worktree),
    ["extensions.preciousObjects", "true"],
    ["include.path", "belay/settings"],
    ["include.path", "belay/overrides"],
  ];
  replaceFile(join(worktree.gitDir, "config"), spell(settings));
}

export async function renewSettings({ gitDir, objects, repository, confined }: Worktree): Promise<void> {
  const records = await gitRecords(repository, ["config", "-z", "--list", "--show-scope"], { asUser: true });
  const all = records.flatMap((record, at) => {
    const [, key = "", value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(record) ?? [];
    const scope = records[at - 1];
    return at % 2 === 1 && scope !== "command" ? { scope, key, value } : [];
  });
  // A condition such as `gitdir:~/work/` holds for the repository, and not for a task's Git directory.
  const isConditional = all.some(({ key }) => key.startsWith("includeif."));
  const copied = all
    .filter(({ scope, key }) => scope !== "system" && (scope !== "global" || isConditional) && !DROPPED.test(key))
    .map(({ key, value }) => spell([[key, value]]));
  const redirected = all.flatMap(({ key, value }) => inCheckout([key, value], repository.path));
  // Where a sandbox cannot hide a part of a file, it reads this one.
  const settings = [...(confined ? copied.map(withoutCredentials) : copied), spell(UPKEEP)];
  replaceFile(ownFile(gitDir, "settings"), settings.join(""));
  const overrides = spell([["lfs.storage", lfsFolder(objects)], ...(confined ? [...DISARMED, ...redirected] : [])]);
  replaceFile(ownFile(gitDir, "overrides"), overrides);
}

/** The same command, started in the main checkout. The files that Git names to it stay the worktree's. */
function inCheckout([key, command]: Setting, checkout: string): Setting[] {
  const enter = `cd ${quoteWord(checkout)} || exit`;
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

export function spell(settings: Setting[]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const sections = settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
    return `[${section}${subsection === undefined ? "" : ` ${quote(subsection)}`}]\n\t${name} = ${quote(value)}\n`;
  });
  return sections.join("");
}
