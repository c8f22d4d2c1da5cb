import { it } from "vitest";
import { playSequence } from "./support/sequence.ts";

// SEQUENCES=101-200 plays those seeds.
const [first, last] = (process.env.SEQUENCES ?? "1-4").split("-").map(Number);
const seeds = Array.from({ length: (last ?? first) - first + 1 }, (_, n) => first + n);

it.for(seeds)(
  "loses nothing, lands only the task's change and passes only what passes afresh: sequence %i",
  playSequence,
);
