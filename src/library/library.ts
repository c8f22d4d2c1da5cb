import { existsSync } from "node:fs";
import { decideRequest } from "../approvals/decide.ts";
import { BelayError } from "../model/error.ts";
import type { Task, TaskKind } from "../model/task.ts";
import { reconcile } from "../runs/recovery.ts";
import { Standby } from "../runs/standby.ts";
import { defaultHome } from "../store/home.ts";
import { getRequest, pendingRequests } from "../store/requests.ts";
import { Store } from "../store/store.ts";
import { getTask, listTasks, type TaskRecord } from "../store/tasks.ts";
import { viewPatch, viewTask } from "../tasks/view.ts";
import { stopTasks, taskEvents, untilIdle } from "../tasks/watch.ts";
import type { Library } from "./operations.ts";
import { designsOn, discussionsOn, previewsOn, withDiscussion } from "./workflows.ts";

/** Each view runs Git in a worktree. */
const VIEWS_AT_ONCE = 4;

const restoring = () => import("../workflows/restore.ts");
const delivery = () => import("../workflows/delivery/start.ts");

export async function openLibrary(home: string = defaultHome()): Promise<Library> {
  return libraryOn(await Store.open(home));
}

export function libraryOn(store: Store): Library {
  // Every way in first settles the runs whose supervisor has died. Code that launches is loaded only when it is used.
  const current = async (): Promise<Store> => reconcile(store).then(() => store);
  const located = async (task: TaskRecord): Promise<TaskRecord> =>
    existsSync(task.repository.path) && existsSync(task.repository.gitDir)
      ? task
      : (await import("../runs/mending.ts")).relocate(store, task);
  const find = async (reference: string, ...kinds: TaskKind[]): Promise<TaskRecord> => {
    const task = await located(getTask(await current(), reference));
    if (kinds.length === 0 ? task.kind === "task" : kinds.includes(task.kind)) return task;
    throw new BelayError(
      "wrong-kind",
      `${task.id} is a ${task.kind}, which this is not for.`,
      "`belay --help` lists the commands for each.",
    );
  };
  const findChat = (reference: string): Promise<TaskRecord> => find(reference, "task", "design");
  const view = (id: string): Promise<Task> => viewTask(store, getTask(store, id), "whole");
  const change = async (
    reference: string,
    step: (task: TaskRecord) => Promise<unknown>,
    finder: typeof findChat = find,
  ): Promise<Task> => {
    const task = await finder(reference);
    await step(task);
    return view(task.id);
  };

  return {
    async run(options) {
      const standby = options.remote ? undefined : new Standby(store.home);
      try {
        return await view(
          await (await import("../tasks/start.ts")).startTask(
            await current(),
            await withDiscussion(store, options),
            standby,
          ),
        );
      } finally {
        await standby?.release();
      }
    },
    plan: async (options) =>
      (await import("../tasks/start.ts")).planLaunch(await current(), await withDiscussion(store, options)),
    start: (reference, options = {}) =>
      change(reference, async (task) => (await import("../tasks/backlog.ts")).startFromBacklog(store, task, options)),
    send: (reference, prompt, options = {}) =>
      change(
        reference,
        async (task) => (await import("../tasks/follow-up.ts")).sendFollowUp(store, task, prompt, options),
        findChat,
      ),
    retry: (reference, options = {}) =>
      change(
        reference,
        async (task) => (await import("../tasks/follow-up.ts")).retryTask(store, task, options),
        findChat,
      ),
    set: (reference, { dropUnsent }) =>
      change(
        reference,
        async (task) => dropUnsent && (await import("../tasks/follow-up.ts")).dropUnsent(store, task),
        findChat,
      ),
    fork: async (reference, prompt, options = {}) =>
      view(await (await import("../tasks/fork.ts")).forkTask(store, await find(reference), prompt, options)),
    check: (reference, options) =>
      change(reference, async (task) => (await import("../tasks/recheck.ts")).recheckTask(store, task, options)),
    review: (reference, options = {}) =>
      change(reference, async (task) =>
        (await import("../workflows/review/start.ts")).startReview(store, task, options),
      ),
    refine: async (options) => (await import("../workflows/refine.ts")).refinePrompt(await current(), options),
    race: async (options) =>
      Promise.all(
        (
          await (
            await import("../workflows/race/start.ts")
          ).startRace(await current(), await withDiscussion(store, options))
        ).map(view),
      ),
    rewind: (reference, run) => change(reference, async (task) => (await restoring()).rewindTask(store, task, run)),
    update: (reference, options) =>
      change(reference, async (task) => (await restoring()).updateFromBase(store, task, options?.onto)),
    stop: (reference) => change(reference, (task) => stopTasks(store, [task]), findChat),
    wait: (reference, options) => change(reference, ({ id }) => untilIdle(store, id, options?.signal), findChat),
    async remove(reference) {
      const task = await findChat(reference);
      return {
        id: task.id,
        repository: task.repository.path,
        ...(await (await import("../tasks/remove.ts")).removeTask(store, task)),
      };
    },
    gc: async (options) => (await import("../workflows/gc.ts")).reclaim(await current(), options?.dryRun ?? false),

    accept: (reference, options = {}) =>
      change(reference, async (task) => (await delivery()).acceptTask(store, task, options)),
    merge: (reference, options = {}) =>
      change(reference, async (task) => (await delivery()).startMerge(store, task, options)),
    pr: (reference, options = {}) =>
      change(reference, async (task) => (await delivery()).startPullRequest(store, task, options)),
    followPr: (reference) =>
      change(reference, async (task) =>
        (await import("../workflows/delivery/follow.ts")).followPullRequest(store, task),
      ),
    receipt: async (reference) => (await import("../workflows/receipt.ts")).writeReceipt(store, await find(reference)),
    async rank(reference) {
      const { id, race } = await find(reference);
      const rivals = listTasks(store).filter((task) => task.id === id || (race && task.race === race));
      const tasks = await Promise.all(rivals.reverse().map((task) => view(task.id)));
      return (await import("../workflows/race/rank.ts")).rankTasks(tasks);
    },
    async conflicts() {
      const tasks = await Promise.all(listTasks(await current()).map(located));
      return (await import("../workflows/conflicts.ts")).findConflicts(store, tasks);
    },

    task: async (reference) => view((await findChat(reference)).id),
    async tasks(options) {
      const records = listTasks(await current(), options?.limit);
      const tasks: Task[] = [];
      while (records.length > 0) {
        tasks.push(
          ...(await Promise.all(
            records.splice(0, VIEWS_AT_ONCE).map(async (task) => viewTask(store, await located(task), "listed")),
          )),
        );
      }
      return tasks;
    },
    async *events(reference, options = {}) {
      yield* taskEvents(store, getTask(await current(), reference).id, options);
    },
    diff: async (reference) => viewPatch(store, await findChat(reference)),

    inbox: async () => pendingRequests(await current()),
    request: async (reference) => getRequest(await current(), reference),
    decide: async (reference, decision) => decideRequest(await current(), reference, decision),

    controls: async (reference) => (await import("../tasks/controls.ts")).viewControls(await findChat(reference)),
    setControl: async (reference, choice) =>
      (await import("../tasks/controls.ts")).changeControl(store, (await findChat(reference)).id, choice),

    discussions: discussionsOn({ store, current, find }),
    previews: previewsOn({ store, current, find }),
    designs: designsOn({ store, current, find }),

    cluster: async () => (await import("../tasks/cluster.ts")).viewCluster(await current()),
    runtimes: async (name, repository = process.cwd()) =>
      (await import("../tasks/readiness.ts")).reportRuntimes(await current(), name, repository),
    close: () => store.close(),
  };
}
