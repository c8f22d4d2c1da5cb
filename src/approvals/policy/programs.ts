import { skipOptions, UNKNOWN } from "./words.ts";

export const UNCLEAR = "Belay cannot tell what it runs";
const PUSHES = "it pushes to a remote";
const SETTINGS = "it changes Git settings";
const PULL_REQUEST = "it changes a pull request";
const GITHUB_REPOSITORY = "it changes a GitHub repository";
const GITHUB = "it changes something on GitHub";
/** What a command can do from inside a sandbox, to a host that is allowed for downloads. */
export const OUTWARD = [PUSHES, PULL_REQUEST, GITHUB_REPOSITORY, GITHUB];
const REFS = "it changes other branches or tags";

/** Matched against the parsed command: the program, then its words from the subcommand on. The first match wins. */
const RULES: [command: RegExp, objection: string | null][] = [
  [/^git (push|send-pack|http-push|(subtree|lfs)( \S+)* push) /, PUSHES],
  [/^git (merge|pull|rebase|subtree( \S+)* (merge|pull)) /, "it merges or rebases"],
  [/^git remote( -\S+)* (add|remove|rm|rename|prune|set-\S+|\*) /, "it changes Git remotes"],
  [/^git worktree (add|remove|prune|move|\*) /, "it changes Git worktrees"],
  [/^git stash (clear|drop) /, "it removes from the stash"],
  [/^git fetch( \S+)* [^\s:@]+:(?!\/\/|refs\/remotes\/)\S+ /, REFS],
  [/^git (update-ref|filter-branch|filter-repo) /, REFS],
  [/^git branch( \S+)* (-[a-z]*[CdDfmMu]\S*|--(delete|force|move|(un)?set-upstream\S*)) /, REFS],
  [/^git (checkout( \S+)* -B|switch( \S+)* (-C|--force-create)|tag( \S+)* (-[df]|--delete|--force)) /, REFS],
  [/^git symbolic-ref( \S+)* (-d|--delete|refs\/heads\/\S+) /, REFS],
  [/^gh pr( -R \S+| --repo[ =]\S+)? (create|new|merge|close|reopen|ready|\*) /, PULL_REQUEST],
  [/^gh repo (view|list|ls|clone) /, null],
  [/^gh repo [^-]/, GITHUB_REPOSITORY],
  [/^gh api( \S+)* (-X|--method)[ =]?(POST|PUT|PATCH|DELETE) /i, GITHUB],
  [/^gh api(?!.* (-X|--method)[ =]?GET )( \S+)* (-[fF]|--(raw-)?field|--input)/, GITHUB],
  [/^belay(-agents\S*)? (approve|reject|answer) /, "it decides an agent's own requests"],
  [/^(git|gh|belay) [^ *]*\*/, UNCLEAR],
];

const VALUED_OPTION = /^(-[cCR]|--(git-dir|work-tree|namespace|config-env|attr-source|repo))$/;

/** Listed by what is harmless, because so many of Git's settings name a program to run. */
const HARMLESS_OVERRIDE =
  /^((user|color|advice|log|status|init)\.|gc\.auto=|commit\.gpgsign=|diff\.(renames|noprefix|algorithm)=|core\.(quotepath|autocrlf|filemode)=|(core\.(pager|editor)|pager\.\w+)=(cat|true|false|)$)/i;
const OVERRIDING_OPTION = /^--(git-dir|work-tree|config-env|exec-path=)/;
const OVERRIDING_VARIABLE = /^GIT_(CONFIG\w*|DIR|COMMON_DIR|WORK_TREE|EXEC_PATH|SSH\w*|EXTERNAL_DIFF)(=|$)/;

/** Judges what a program is asked to do, apart from the paths and hosts that it is given. */
export function objectToProgram(program: string, args: string[]): string | null {
  if (program.includes(UNKNOWN)) return UNCLEAR;
  if (program.startsWith("git-")) return objectToProgram("git", [program.slice("git-".length), ...args]);
  const words = skipOptions(args, VALUED_OPTION);
  if (program === "git") {
    const options = args.slice(0, args.length - words.length);
    if (overridesSettings(options) || (words[0] === "config" && writesConfig(words.slice(1)))) return SETTINGS;
  }
  // Spaces inside a word are masked, so that a message is never read as options.
  const command = [program, ...words].map((word) => `${word.replace(/\s/g, "_")} `).join("");
  return RULES.find(([pattern]) => pattern.test(command))?.[1] ?? null;
}

/** Takes a variable's name, or `name=value`. */
export function objectToAssignment(name: string): string | null {
  return OVERRIDING_VARIABLE.test(name) ? SETTINGS : null;
}

function overridesSettings(options: string[]): boolean {
  return options.some((arg, at) =>
    options[at - 1] === "-c" ? !HARMLESS_OVERRIDE.test(arg) : OVERRIDING_OPTION.test(arg),
  );
}

function writesConfig(args: string[]): boolean {
  const operands = skipOptions(args, /^(-[ft]|--(file|blob|type|default|comment))$/);
  const options = args.slice(0, args.length - operands.length);
  if (options.some((option) => /^(-e|--(ed|unset|add|rem|ren|rep))/.test(option))) return true;
  if (options.some((option) => /^(-l|--list|--get)/.test(option))) return false;
  // What is left reads only as `get …`, `list` or a lone key.
  const [first = "list"] = operands;
  return !/^(get|list)$/.test(first) && (operands.length > 1 || !first.includes("."));
}
