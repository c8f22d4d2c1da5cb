import { gitLine, gitRecords } from "../../git/git.ts";
import type { TaskRecord } from "../../store/tasks.ts";

const CONVENTIONAL = /^[a-z]+(\([^)]*\))?!?: \S/;
const COMMITLINT = /^(\.commitlintrc|commitlint\.config\.)/;
const RECENT_COMMITS = 20;
const TYPES: [RegExp, string][] = [
  [/\b(fix|bugs?|repair|crash(es)?|broken|flaky)\b/i, "fix"],
  [/^(refactor|rename|simplify|extract|move)\b/i, "refactor"],
  [/^(document|docs?)\b|\breadme\b/i, "docs"],
  [/^test\b|^(add|write) (\S+ )?tests?\b/i, "test"],
  [/^(bump|upgrade)\b/i, "chore"],
];

/** The task's title, in the form that the repository's commits have. */
export async function defaultMessage(task: TaskRecord): Promise<string> {
  const title = task.title.replace(/^#+ /, "").replace(/ \S*…$|[.…]+$/, "") || `Task ${task.id}`;
  const type = TYPES.find(([pattern]) => pattern.test(title))?.[1] ?? "feat";
  const typed = `${type}: ${title.replace(/^fix:? /i, "").replace(/^\S+/, (word) => word.toLowerCase())}`;
  const subject = !CONVENTIONAL.test(title) && (await isConventional(task)) ? typed : title;
  return `${subject}\n\nBelay-Task: ${task.id}`;
}

async function isConventional({ worktree, repository, baseCommit }: TaskRecord): Promise<boolean> {
  const place = worktree ?? repository;
  const files = await gitRecords(place, ["ls-tree", "-z", "--name-only", baseCommit]);
  if (files.some((name) => COMMITLINT.test(name))) return true;
  const args = ["rev-list", `--max-count=${RECENT_COMMITS}`, "--no-merges", "--no-commit-header", "--format=%s"];
  const subjects = (await gitLine(place, [...args, baseCommit, "--"])).split("\n");
  return subjects.filter((subject) => CONVENTIONAL.test(subject)).length > subjects.length / 2;
}
