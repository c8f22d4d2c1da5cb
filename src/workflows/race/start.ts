import { BelayError } from "../../model/error.ts";
import { newId } from "../../model/id.ts";
import type { RaceOptions } from "../../model/options.ts";
import type { Store } from "../../store/store.ts";
import { createTask } from "../../tasks/create.ts";
import { type PlannedTask, planTask } from "../../tasks/start.ts";

/** One task for each runtime. All are planned before any starts, so that a refusal leaves no half of a race. */
export async function startRace(store: Store, { runtimes, ...options }: RaceOptions): Promise<string[]> {
  if (runtimes.length < 2)
    throw new BelayError("usage", "A race needs at least two runtimes.", "give --runtime once for each.");
  const planned: PlannedTask[] = [];
  for (const entry of runtimes) {
    const [runtime, ...model] = entry.split(":");
    planned.push(await planTask(store, { ...options, runtime, model: model.join(":") || options.model }));
  }
  options.signal?.throwIfAborted();
  const race = newId(6);
  for (const { task, turn } of planned) await createTask(store, { ...task, race }, turn);
  return planned.map(({ task }) => task.id);
}
