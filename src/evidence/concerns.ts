import { readSmallBlob } from "../git/blobs.ts";
import { patches } from "../git/diff.ts";
import type { FilePatch } from "../git/file-patches.ts";
import { parsePatch } from "../git/file-patches.ts";
import type { GitPlace } from "../git/git.ts";
import { gitRecords } from "../git/git.ts";
import type { Work } from "../git/merge.ts";
import type { Repository } from "../git/repository.ts";
import type { Concern } from "../model/evidence.ts";
import type { CheckCommand } from "../model/task.ts";
import { contains } from "../process/paths.ts";
import { isReadByAgents } from "../runtimes/registry.ts";

/** A larger file is no test and no setting. */
const MAX_READ_BYTES = 1024 * 1024;
const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|testdata)\/|(^|[/._-])(test|spec)s?\.\w+$|(^|\/)test[_-][^/]+$|[a-z](Test|Spec)s?\.\w+$/;
const TEST_CASE =
  /^\s*([xf]?(it|test|specify)(\.\w+)*\s*[("'`]|(async )?def test|func (Test|Fuzz)|#\[(\w+::)?test\b|@Test\b|\[(Fact|Theory|Test)\b)/;
const SKIP =
  /\b(it|test|describe|suite|context|this|t)(\.\w+)*\.(skip(If)?|only|todo|fails|failing|Skip(f|Now)?)\b|^\s*(xit|xtest|xdescribe|fit|fdescribe)\s*[("']|\{\s*skip: true|pytest\.(mark\.)?(skip|xfail)|unittest\.(skip|expectedFailure)|skipTest\(|#\[ignore|@(Disabled|Ignore)\b/;
const CHECK_SETTINGS =
  /^(\.belay|\.github\/workflows|\.circleci|\.husky|\.githooks)\/|(^|\/)((vitest|jest|playwright|cypress|karma|eslint|commitlint|lint-staged)\.(config|conf|setup|workspace)\.\w+|\.(eslintrc|eslintignore|mocharc|nycrc|coveragerc|flake8|rspec|rubocop|golangci|lintstagedrc|npmrc|pre-commit-config|gitlab-ci)[\w.]*|(biome|tsconfig)[\w.]*\.jsonc?|(pytest|tox|mypy)\.ini|\.?ruff\.toml|(conftest|noxfile)\.py|phpunit\.xml[\w.]*|Makefile|[Jj]ustfile)$/;
/** Files that hold much else, with the words that make an edit count. */
const SHARED_SETTINGS =
  /(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|vite\.config\.\w+)$/;
/** What an editor, a shell, Git or an agent runs or obeys as soon as someone works in the folder. */
const ACTS_BY_ITSELF =
  /(^|\/)(\.(vscode|idea|zed|helix|devcontainer|husky|githooks|lefthook|config\/mise|yarn\/(plugins|releases))\/|\.(envrc|exrc|nvimrc|nvim\.lua|lazy\.lua|dir-locals\.el|devcontainer\.json|gitignore|gitattributes|gitmodules|lfsconfig|worktreeinclude|pre-commit-config\.yaml|pnpmfile\.[cm]js|yarnrc(\.yml)?|tool-versions|gdbinit|lldbinit)$|\.?(lefthook|mise)[\w.-]*\.(ya?ml|toml|json)$|\.cargo\/config(\.toml)?$|[^/]+\.code-workspace$)/i;
const SCRIPT = /(^|\/)[^.]+$|\.(sh|bash)$|(^|\/)(scripts|bin|\.?ci)\/|(^|\/)(check|lint|test|verify)\./;
const ABOUT_TESTS = /addopts|testpaths|fail.under|ignore|exclude|skip|\btest\b/i;

export function isTestFile(path: string): boolean {
  return TEST_FILE.test(path);
}

/** Reads a change for signs that its checks prove less than they seem to. It goes by names and patterns. */
export async function findConcerns(
  place: GitPlace,
  repository: Repository,
  work: Work,
  checks: CheckCommand[],
): Promise<Concern[]> {
  const files: FilePatch[] = [];
  for await (const bytes of patches(place, work.baseCommit, work.tree, { context: 0, maxBytes: MAX_READ_BYTES })) {
    const { added, removed, ...file } = parsePatch(bytes.toString());
    // A copy, because a slice would keep the whole patch in memory.
    const telling = (lines: string[]): string[] =>
      structuredClone(lines.filter((line) => [TEST_CASE, SKIP, ABOUT_TESTS].some((pattern) => pattern.test(line))));
    files.push({ ...structuredClone({ ...file, text: "" }), added: telling(added), removed: telling(removed) });
  }
  const named = wordsOf(checks.map(({ command }) => command));
  const started = await startedByGit(
    repository,
    files.map(({ path }) => path),
  );
  const moved = new Set(
    files.flatMap(({ added }) => added.filter((line) => TEST_CASE.test(line)).map((line) => line.trim())),
  );
  const concerns: Concern[] = [];
  for (const file of files) {
    const { path, added } = file;
    const note = (kind: Concern["kind"], message: string | false): unknown =>
      message && concerns.push({ kind, path, message });
    note("tests-deleted", lostTests(file, moved));
    const isCode = !/\.(md|txt|rst)$/.test(path);
    note("tests-skipped", isCode && surplus(added, file.removed, SKIP) > 0 && "skips tests, or singles some out");
    const edited = editsChecks(file, named) || (await editsScripts(place, work, file));
    note("checks-edited", edited && "changes how checks run");
    const acts = [path, file.from].some(
      (name) => ACTS_BY_ITSELF.test(name) || isReadByAgents(name) || started.has(name),
    );
    note("acts-by-itself", acts && !edited && "is run or obeyed by an editor, a shell, Git or an agent, unasked");
  }
  return concerns;
}

function wordsOf(commands: string[]): Set<string> {
  return new Set(commands.flatMap((command) => command.split(/[\s"';&|()]+/).map((word) => word.replace(/^\.\//, ""))));
}

/** Those of the paths that the user's Git settings name as a hook, a filter or a driver. */
async function startedByGit(repository: Repository, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const keys = String.raw`^(core\.(hookspath|fsmonitor)|(filter|diff|merge|hook)\..*\.(clean|smudge|process|textconv|command|driver))$`;
  const records = await gitRecords(repository, ["config", "-z", "--get-regexp", keys], { accept: [1], asUser: true });
  const words = [...wordsOf(records)].map((word) => word.replace(`${repository.path}/`, "").replace(/\/$/, ""));
  return new Set(paths.filter((path) => words.some((word) => word && contains(word, path))));
}

function lostTests({ path, from, status, added, removed }: FilePatch, moved: Set<string>): string | false {
  if (status === "renamed" && isTestFile(from) && !isTestFile(path))
    return `was ${from}, and is no longer named as a test`;
  const gone = removed.filter((line) => TEST_CASE.test(line) && !moved.has(line.trim()));
  const before = new Set(removed);
  const fresh = added.filter((line) => !before.has(line));
  const lost = surplus(gone, fresh, TEST_CASE);
  if (lost > 0) return `removes ${lost} test${lost === 1 ? "" : "s"}`;
  return status === "deleted" && isTestFile(path) && !removed.some((line) => TEST_CASE.test(line)) && "is deleted";
}

function surplus(lines: string[], others: string[], pattern: RegExp): number {
  const count = (some: string[]): number => some.filter((line) => pattern.test(line)).length;
  return count(lines) - count(others);
}

function editsChecks({ path, from, status, added, removed }: FilePatch, named: Set<string>): boolean {
  if (CHECK_SETTINGS.test(path) || CHECK_SETTINGS.test(from)) return true;
  if (SHARED_SETTINGS.test(path)) return [...added, ...removed].some((line) => ABOUT_TESTS.test(line));
  // A script that a check runs. Any other file that it names is more likely what it looks at.
  return status !== "added" && named.has(from) && SCRIPT.test(from);
}

async function editsScripts(place: GitPlace, work: Work, { path, status }: FilePatch): Promise<boolean> {
  if (!/(^|\/)package\.json$/.test(path) || status !== "modified") return false;
  const [before, after] = await Promise.all(
    [work.baseCommit, work.tree].map(async (tree) => {
      const text = await readSmallBlob(place, `${tree}:${path}`, MAX_READ_BYTES).then((found) => found ?? tree);
      try {
        const { scripts, jest, mocha, ava, eslintConfig } = JSON.parse(text.trim());
        return JSON.stringify({ scripts, jest, mocha, ava, eslintConfig });
      } catch {
        // It is no JSON, so any change to it counts.
        return text;
      }
    }),
  );
  return before !== after;
}
