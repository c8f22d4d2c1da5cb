import { focusManager, QueryClient, type UseQueryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Replies } from "../../src/server/replies.ts";
import type { Input, Route } from "../../src/server/routes.ts";
import { call } from "./client.ts";

type Reading = Extract<Route, `GET ${string}`>;
type Options<R extends Reading> = Omit<UseQueryOptions<Replies[R]>, "queryKey" | "queryFn"> & {
  /** Something that the reply depends on, and that is no part of the request. */
  version?: unknown;
};

/** These run Git or an agent. Two at a time leave the browser connections for what the person does. */
const SLOW: Route[] = ["GET /tasks/{task}/brief", "GET /conflicts", "GET /runtimes/{runtime}"];
const SLOW_AT_ONCE = 2;

export const queries = new QueryClient({
  // The board is on this machine, so the network's state says nothing, and `call` does the retrying.
  defaultOptions: { queries: { networkMode: "always", retry: false }, mutations: { networkMode: "always" } },
});

// Someone who comes back from an editor in another window may have changed the files.
addEventListener("focus", () => focusManager.onFocus());

export function useGet<R extends Reading>(
  route: R,
  input: Input<R>,
  options: Options<R> = {},
): UseQueryResult<Replies[R]> {
  return useQuery({
    ...options,
    queryKey: ["task" in input ? input.task : null, route, input, options.version],
    queryFn: ({ signal }) =>
      SLOW.includes(route) ? inTurn(() => call(route, input, signal)) : call(route, input, signal),
  });
}

/** Reads again what is on screen of one task, or with null of no task. */
export function refresh(task: string | null, route?: Reading): Promise<void> {
  return queries.invalidateQueries({ queryKey: route ? [task, route] : [task] });
}

const waiting: (() => void)[] = [];
let running = 0;

async function inTurn<T>(step: () => Promise<T>): Promise<T> {
  if (running++ >= SLOW_AT_ONCE) await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await step();
  } finally {
    running--;
    waiting.shift()?.();
  }
}
