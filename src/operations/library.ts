// The library's methods. Each is an operation, with its first fields as arguments and the rest as options.

import * as z from "zod";
import type { Actor } from "../model/actor.ts";
import type { Belay } from "../model/belay.ts";
import { BelayError } from "../model/error.ts";
import type { Client } from "./client.ts";
import { name } from "./fields.ts";
import { parseFields, parseInput } from "./input.ts";
import type { OperationName } from "./table.ts";
import { loadOperation } from "./table.ts";

type Called = Exclude<keyof Belay, "events" | "journal" | "close">;

const METHODS: Record<Called, [OperationName, ...fields: string[]]> = {
  run: ["run"],
  start: ["start", "task"],
  send: ["send", "task", "prompt"],
  retry: ["retry", "task"],
  fork: ["fork", "task", "prompt"],
  check: ["check", "task"],
  set: ["set", "task"],
  review: ["review", "task"],
  race: ["race"],
  batch: ["batch"],
  batches: ["batches"],
  showBatch: ["showBatch", "batch"],
  stopBatch: ["stopBatch", "batch"],
  resumeBatch: ["resumeBatch", "batch"],
  stop: ["stop", "task"],
  wait: ["wait", "task"],
  remove: ["rm", "task"],
  accept: ["accept", "task"],
  merge: ["merge", "task"],
  pr: ["pr", "task"],
  receipt: ["receipt", "task"],
  task: ["show", "task"],
  tasks: ["list"],
  diff: ["diff", "task"],
  inbox: ["inbox"],
  request: ["request", "request"],
  decide: ["decide", "request", "decision"],
};

const callOptions = z.looseObject({ signal: z.instanceof(AbortSignal).optional() }).default({});
const feedOptions = callOptions.unwrap().extend({ follow: z.boolean().optional() }).default({});

export function parseOpenOptions(options: unknown): { actor: Actor } {
  const actor = z.strictObject({ kind: z.enum(["person", "agent"]), name });
  return parseFields({ actor: actor.default({ kind: "person", name: "library" }) }, options);
}

export function libraryOn(client: Client): Belay {
  const methods = Object.entries(METHODS).map(([method, [operation, ...fields]]) => [
    method,
    async (...args: unknown[]) => {
      const takesOptions =
        Object.keys((await loadOperation(operation)).input).length > fields.length || method === "wait";
      const { signal, ...options } = parseInput(callOptions, takesOptions ? args[fields.length] : undefined);
      const given = Object.fromEntries(fields.map((field, position) => [field, args[position]]));
      return client.callWith(operation, withArguments(options, given), signal);
    },
  ]);
  const journal: Belay["journal"] = async function* (options) {
    const { follow, signal, ...input } = parseInput(feedOptions, options);
    yield* client.events({ ...input, after: options?.after ?? (input.latest ? undefined : 0) }, { follow, signal });
  };
  return {
    ...(Object.fromEntries(methods) as Pick<Belay, Called>),
    journal,
    async *events(task, options) {
      for await (const { event } of journal(
        withArguments(parseInput(feedOptions, options), { task: parseInput(z.string(), task) }),
      ))
        yield event;
    },
    close: () => client.store.close(),
  };
}

function withArguments<Options extends object, Given extends object>(options: Options, given: Given): Options & Given {
  const repeated = Object.keys(given).find((field) => field in options);
  if (repeated)
    throw new BelayError("usage", `${repeated} is given twice.`, "leave it out of the options.", { option: repeated });
  return { ...options, ...given };
}
