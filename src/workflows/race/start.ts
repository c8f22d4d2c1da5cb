import { Failure } from "../../model/error.ts";
import { newId } from "../../model/id.ts";
import type { RaceOptions } from "../../model/options.ts";
import type { Store } from "../../store/store.ts";
import { createTask } from "../../tasks/create.ts";
import { withStartFiles } from "../../tasks/freeze.ts";
import type { TaskOptions } from "../../tasks/start.ts";
import { type PlannedTask, planTask } from "../../tasks/start.ts";
import { entrantsOf } from "./entrants.ts";

/** One task for each runtime. All are planned before any starts, so that a refusal leaves no half of a race. */
export async function startRace(store: Store, options: RaceOptions & Omit<TaskOptions, "runtime">): Promise<string[]> {
  const planned: PlannedTask[] = [];
  for (const entrant of entrantsOf(options)) planned.push(await planTask(store, { ...entrant, actor: options.actor }));
  options.signal?.throwIfAborted();
  const race = newId(6);
  const started: string[] = [];
  for (const each of planned) {
    const { task, turn } = await withStartFiles(store, each, options);
    await createTask(store, { ...task, race }, turn).catch((error: unknown) => {
      throw started.length > 0 ? Failure.after(`Only ${started.join(", ")} started.`, error) : error;
    });
    started.push(task.id);
  }
  return started;
}
