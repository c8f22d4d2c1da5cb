import type { Conflict, RankedTask } from "../model/task.ts";
import { getTask, listTasks } from "../store/tasks.ts";
import { currentCards } from "../tasks/cards.ts";
import { findConflicts } from "../workflows/conflicts.ts";
import { rankTasks } from "../workflows/race/rank.ts";
import { id } from "./fields.ts";
import { located, lookUp, showTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const conflicts = operation({
  summary: "Find tasks that conflict with their branch or with each other",
  input: {},
  right: "read",
  run: async ({ signal }, store): Promise<Conflict[]> =>
    findConflicts(store, await Promise.all(listTasks(store).map((task) => located(store, task))), signal),
});

export const recentConflicts = operation({
  summary: "Find the conflicts of the 20 newest idle tasks that are in progress or in review",
  input: {},
  right: "read",
  route: "GET /conflicts",
  abortable: true,
  async run({ signal }, store): Promise<Conflict[]> {
    const open = currentCards(store).cards.filter(
      ({ kind, phase, busy }) => kind === "task" && !busy && ["in-progress", "review"].includes(phase),
    );
    // Each pair of them may take a trial merge.
    return findConflicts(
      store,
      open.slice(0, 20).map((card) => getTask(store, card.id)),
      signal,
    );
  },
});

export const rank = operation({
  summary: "Rank the tasks of this one's race, best first",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/rank",
  async run(input, store): Promise<RankedTask[]> {
    const own = await lookUp(store, input.task);
    const rivals = listTasks(store).filter((task) => task.id === own.id || (own.race && task.race === own.race));
    return rankTasks(await Promise.all(rivals.reverse().map((task) => showTask(store, task.id))));
  },
});
