// Which tasks and repositories a call touches, and whether its actor may touch them.

import { resolve } from "node:path";
import { git } from "../git/git.ts";
import { findCommit, locateRepository, type Repository } from "../git/repository.ts";
import { type Caller, forbidden, requireRight } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import { getBatch, membersOf } from "../store/batches.ts";
import { getRequest } from "../store/requests.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { requireConfined } from "../tasks/agent-limits.ts";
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
  if (scope) {
    const parents = (Array.isArray(input.after) ? named("after") : []).map((id) => getTask(store, id));
    // Whether a folder elsewhere is a repository is none of its business either.
    const own =
      "cwd" in operation.input && batches.length === 0 ? [await repositoryAt(input).catch(() => ({ path: "" }))] : [];
    const paths = [
      ...own.map(({ path }) => path),
      ...[...tasks, ...parents].map(pathOf),
      ...batches.map(({ repository }) => repository),
    ];
    // What names no repository would show or change all of them, and a discussion may be of any.
    const isUnbounded = (paths.length === 0 && !operation.scoped) || input.from !== undefined;
    if (isUnbounded || paths.some((path) => !scope.includes(path))) {
      const hint = "the user can list more under `mcp.repositories` in Belay's settings.";
      throw new BelayError("forbidden", `This is outside what you may reach: ${scope.join(", ")}.`, hint);
    }
  }
  for (const revision of actor.kind === "agent" ? named("base", "onto") : []) {
    const repository = tasks[0]?.repository ?? (await repositoryAt(input));
    const commit = await findCommit(repository, revision);
    // A stash, for one, has the user's uncommitted work.
    if (
      commit &&
      (await git(repository, [
        "rev-list",
        "--max-count=1",
        commit,
        "--not",
        "--branches",
        "--tags",
        "--remotes",
        "HEAD",
      ]))
    )
      throw forbidden(actor, "start from a commit that is on no branch", "base");
  }
  if (operation.right === "read" || operation.passive) return;
  const members = named("batch").flatMap((batch) => membersOf(store, getBatch(store, batch).id));
  for (const task of [...tasks, ...members.flatMap(({ taskId }) => (taskId ? getTask(store, taskId) : []))]) {
    requireConfined(task, actor);
    // Whatever is done to it would be delivered with nobody there.
    if (task.course && task.course.deliver !== "none") requireRight(actor, "deliver");
  }
}

function pathOf({ repository }: TaskRecord): string {
  return repository.path;
}

async function repositoryAt({ cwd = "." }: Input): Promise<Repository> {
  return (await locateRepository(resolve(String(cwd)))).repository;
}
