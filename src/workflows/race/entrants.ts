import { BelayError } from "../../model/error.ts";
import type { RaceOptions, RunOptions } from "../../model/options.ts";

export function entrantsOf({ runtimes, ...options }: RaceOptions): RunOptions[] {
  if (runtimes.length < 2)
    throw new BelayError("usage", "A race needs at least two runtimes.", "give --runtime once for each.");
  return runtimes.map((entry) => ({ ...options, ...agentOf(entry, options.model) }));
}

/** Reads `runtime` or `runtime:model`. `usual` is the model for the first. */
export function agentOf(entry: string, usual?: string): Pick<RunOptions, "runtime" | "model"> {
  const [runtime, ...model] = entry.split(":");
  return { runtime, model: model.join(":") || usual };
}
