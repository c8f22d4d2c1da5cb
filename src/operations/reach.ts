// Which tasks and repositories a call touches, and whether its actor may touch them.

import { type GitPlace, git } from "../git/git.ts";
import { findCommit } from "../git/repository.ts";
import { type Caller, forbidden, requireRight } from "../model/actor.ts";
import { getBatch, membersOf } from "../store/batches.ts";
import { getRequest } from "../store/requests.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { requireConfined } from "../tasks/agent-limits.ts";
import { outOfScope, reachableFolder } from "./folder.ts";
import type { Operation } from "./operation.ts";

type Input = Record<string, unknown>;

/** For an actor that is no person. */
export async function requireReach(store: Store, operation: Operation, input: Input, caller: Caller): Promise<void> {
  const { actor, scope } = caller;
  const named = (...fields: string[]): string[] =>
    fields.flatMap((field) => (input[field] as string | string[] | undefined) ?? []);
  const batches = named("batch", "add").map((reference) => getBatch(store, reference));
  const ids = [
    ...named("task", "tasks", "design"),
    ...named("request").map((request) => getRequest(store, request).taskId),
  ];
  const tasks = ids.map((id) => getTask(store, id));
  const isElsewhere =
    batches.length > 0 || input.discussion !== undefined || (input.cwd === undefined && ids.length > 0);
  const own =
    "cwd" in operation.input && !isElsewhere
      ? await reachableFolder(store, String(input.cwd ?? "."), caller)
      : undefined;
  if (scope) {
    const parents = (Array.isArray(input.after) ? named("after") : []).map((id) => getTask(store, id));
    const paths = [
      ...(own ? [own.repository.path] : []),
      ...[...tasks, ...parents].map(({ repository }) => repository.path),
      ...batches.map(({ repository }) => repository),
    ];
    // What names no repository would show or change all of them, and a discussion may be of any.
    const isUnbounded = (paths.length === 0 && !operation.scoped) || named("from", "discussion").length > 0;
    if (isUnbounded || paths.some((path) => !scope.includes(path))) throw outOfScope(scope);
  }
  const place = own?.checkout ?? tasks[0]?.repository;
  for (const revision of named("base", "onto"))
    if (place && (await isOffBranches(place, revision)))
      throw forbidden(actor, "start from a commit that is on no branch", "base");
  if (operation.right === "read" || operation.passive) return;
  const members = named("batch").flatMap((batch) => membersOf(store, getBatch(store, batch).id));
  for (const task of [...tasks, ...members.flatMap(({ taskId }) => (taskId ? getTask(store, taskId) : []))]) {
    requireConfined(task, actor);
    // Whatever is done to it would be delivered with nobody there.
    if (task.course && task.course.deliver !== "none") requireRight(actor, "deliver");
  }
}

/** A stash, for one, has the user's uncommitted work. */
async function isOffBranches(place: GitPlace, revision: string): Promise<boolean> {
  const commit = await findCommit(place, revision);
  const shared = ["--branches", "--tags", "--remotes", "HEAD"];
  return commit !== undefined && (await git(place, ["rev-list", "--max-count=1", commit, "--not", ...shared])) !== "";
}
