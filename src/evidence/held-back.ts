import { kindOf } from "../environment/table.ts";
import { git } from "../git/git.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Blocked } from "../model/sandbox.ts";

const MAX_NAMED = 8;
const SEARCH_MS = 2000;

/** What a shell, a terminal, a package manager or Belay sets by itself. Many projects name these, and none needs the user's. */
const AMBIENT =
  /^(_|(OLD)?PWD|SHLVL|CI|(HOST)?NAME|MAIL|LESS|EDITOR|VISUAL|PAGER|(COLOR)?TERM|TERM_\w+|(NO|FORCE)_COLOR|COLOR|COLUMNS|LINES|PS\d|NODE|INIT_CWD|npm_(?!config_)\w+|npm_config_user_agent|BELAY_\w+)$/;
const UNSEARCHED = ["*.md", "*.lock", "*-lock.*", "*.min.js", "*.map"].map((pattern) => `:!${pattern}`);

/** The names that the user lists for a repository, and where they do so. */
export interface Listing {
  names: string[];
  /** The settings file, and the repository's key in it. */
  file: string;
  repository: string;
}

/** Those of the variables that the text or the project's files name, the text's first. */
export async function findNamed(variables: string[], said: string, worktree: Worktree): Promise<string[]> {
  const names = variables.filter((name) => /^[A-Za-z_]\w*$/.test(name) && !AMBIENT.test(name));
  if (names.length === 0) return [];
  const used = await usesIn(worktree, names);
  // A tool that is turned away prints its mirror's address, and never the variable that had the credentials.
  const turnedAway = /\bE?40[13]\b|unauthori[sz]ed|ENEEDAUTH/i.test(said);
  const mirrors = turnedAway ? names.filter((name) => kindOf(name) === "mirror") : [];
  const words = [said, used].flatMap((text) => text.match(/\w+/g) ?? []);
  return [...new Set([...mirrors, ...words])].filter((word) => names.includes(word)).slice(0, MAX_NAMED);
}

export function describeHeldBack(
  names: string[],
  passed: Record<string, string>,
  { file, repository }: Listing,
): Blocked {
  const what = names.map((name) => (name in passed ? `the credentials in ${name}` : name)).join(", ");
  const setting = `repositories: { ${JSON.stringify(repository)}: { env: [${names.join(", ")}] } }`;
  const hint = `if the project needs ${names.length > 1 ? "them" : "it"}, merge \`${setting}\` into ${file} and try again. Agents can read what you list.`;
  return { what, hint, variables: names };
}

/** Each place where a tracked file uses a name as a variable: after `$` or `env.`, in quotes, or as a line's key. */
async function usesIn(worktree: Worktree, names: string[]): Promise<string> {
  const any = `(${names.join("|")})`;
  const uses = `([$][{(]?|env\\.|["'\`])${any}([^A-Za-z0-9_]|$)|^[[:space:]-]*(export )?${any} *([=:?,]|$)|[{,] *${any} *[,}]`;
  const args = [
    "grep",
    "-I",
    "-E",
    "--only-matching",
    "-h",
    "--no-color",
    "--max-count=50",
    "-e",
    uses,
    "--",
    ...UNSEARCHED,
  ];
  // It is only a hint, so a project that is too large to search in time goes without.
  return git({ ...worktree, signal: AbortSignal.timeout(SEARCH_MS) }, args, { accept: [1] }).catch(() => "");
}
