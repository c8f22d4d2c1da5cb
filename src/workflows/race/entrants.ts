import { BelayError } from "../../model/error.ts";
import type { RaceOptions, RunOptions } from "../../model/options.ts";
import { agentOf } from "../../model/options.ts";

export function entrantsOf({ runtimes, ...options }: RaceOptions): RunOptions[] {
  if (runtimes.length < 2)
    throw new BelayError("usage", "A race needs at least two runtimes.", "name each one.", { option: "runtimes" });
  return runtimes.map((entry) => ({ ...options, ...agentOf(entry, options.model) }));
}
