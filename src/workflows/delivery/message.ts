import { basename } from "node:path";
import { gitLine, gitRecords } from "../../git/git.ts";
import type { Change } from "../../model/task.ts";
import { count, safeLine } from "../../model/wording.ts";
import { MASK } from "../../secrets/redactor.ts";
import { runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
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

const VERBS: Record<Change["status"], string> = {
  added: "Add",
  deleted: "Remove",
  renamed: "Move",
  modified: "Update",
};
const NAMED_FILES = 2;

/** The agent's own message. Without one, a title that a person chose, or else what the `changes` are. Never the prompt. */
export async function defaultMessage(store: Store, task: TaskRecord, changes: Change[]): Promise<string> {
  const prompts = runsOf(store, task.id).map(({ prompt }) => prompt?.trim().split("\n", 1)[0]);
  const claimed = task.claims?.message;
  const isUsable = claimed && !claimed.includes(MASK) && !prompts.includes(claimed.split("\n", 1)[0]);
  return `${isUsable ? claimed : await subjectOf(task, changes)}\n\nBelay-Task: ${task.id}`;
}

/** For a pull request. Undefined leaves it to the commit's subject. */
export function defaultTitle({ isTitled, title, claims }: TaskRecord): string | undefined {
  return isTitled ? title : claims?.title && !claims.title.includes(MASK) ? claims.title : undefined;
}

/** In the form that the repository's commits have. */
async function subjectOf(task: TaskRecord, changes: Change[]): Promise<string> {
  const subject = task.isTitled ? task.title : describeChanges(changes);
  if (CONVENTIONAL.test(subject) || !(await isConventional(task))) return subject;
  const type = TYPES.find(([pattern]) => pattern.test(task.title))?.[1] ?? "feat";
  return `${type}: ${subject.replace(/^fix:? /i, "").replace(/^\S+/, (word) => word.toLowerCase())}`;
}

function describeChanges(changes: Change[]): string {
  const [verb = VERBS.modified, ...others] = new Set(changes.map(({ status }) => VERBS[status]));
  const names = [...new Set(changes.map(({ path }) => safeLine(basename(path)).slice(0, 40)))];
  const rest = changes.length - 1;
  const files = changes.length > NAMED_FILES ? `${names[0]} and ${count(rest, "other file")}` : names.join(" and ");
  return `${others.length > 0 ? VERBS.modified : verb} ${files || "the task's files"}`;
}

async function isConventional({ worktree, repository, baseCommit }: TaskRecord): Promise<boolean> {
  const place = worktree ?? repository;
  const files = await gitRecords(place, ["ls-tree", "-z", "--name-only", baseCommit]);
  if (files.some((name) => COMMITLINT.test(name))) return true;
  const args = ["rev-list", `--max-count=${RECENT_COMMITS}`, "--no-merges", "--no-commit-header", "--format=%s"];
  const subjects = (await gitLine(place, [...args, baseCommit, "--"])).split("\n");
  return subjects.filter((subject) => CONVENTIONAL.test(subject)).length > subjects.length / 2;
}
