import { basename } from "node:path";
import { setImmediate } from "node:timers/promises";
import { readReply } from "../store/events.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { everyPayload } from "./history.ts";
import { viewTask } from "./view.ts";

/** Those that have every word somewhere: in a prompt, a reply, a changed path, or what a list shows of them. */
export async function searchTasks(store: Store, tasks: TaskRecord[], text: string): Promise<TaskRecord[]> {
  const wanted = text.toLowerCase().split(/\s+/).filter(Boolean);
  const found: TaskRecord[] = [];
  for (const task of tasks) {
    let missing = wanted;
    for await (const part of textsOf(store, task)) {
      const lower = part.toLowerCase();
      missing = missing.filter((word) => !lower.includes(word));
      if (missing.length === 0) break;
    }
    if (missing.length === 0) found.push(task);
  }
  return found;
}

/** The cheapest first. */
async function* textsOf(store: Store, task: TaskRecord): AsyncGenerator<string> {
  const { id, title, runtime, branch, repository, seen } = task;
  yield [id, title, runtime, branch, basename(repository.path)].join(" ");
  const turns = runsOf(store, id).filter(({ job }) => job.purpose === "edit");
  yield turns.map(({ prompt }) => prompt).join(" ");
  yield everyPayload(store, id, "steer.sent")
    .map(({ prompt }) => prompt)
    .join(" ");
  for (const run of turns) yield readReply(store, run.id);
  // A look at the task keeps its paths, unless they are many, so Git is seldom asked.
  const paths = seen?.paths ?? (seen ? (await viewTask(store, task, "listed")).changes.map(({ path }) => path) : []);
  yield paths.join(" ");
  // The board goes on answering while it searches.
  await setImmediate();
}
