import { focusManager, QueryClient, type UseQueryOptions, type UseQueryResult, useQuery } from "@tanstack/react-query";
import PQueue from "p-queue";
import type { Input, Replies, Route } from "../../src/server/routes.ts";
import { call } from "./client.ts";

type Reading = Extract<Route, `GET ${string}`>;
type Options<R extends Reading> = Omit<UseQueryOptions<Replies[R]>, "queryKey" | "queryFn"> & {
  /** Something that the reply depends on, and that is no part of the request. */
  version?: unknown;
};

/** These run Git or an agent, the most urgent first. Two at a time leave the browser connections for what the person does. */
const SLOW: Route[] = ["GET /tasks/{task}/brief", "GET /runtimes/{runtime}", "GET /conflicts"];
const SLOW_AT_ONCE = 2;
const GATHER_MS = 20;

/** The one subject of all batches and the merge queue, which are read again together. */
export const BATCHES = "batches";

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
  const { task, discussion, design } = input as Partial<Record<"task" | "discussion" | "design", string>>;
  const subject = task ?? discussion ?? design ?? (/^GET \/(batches|merges)/.test(route) ? BATCHES : null);
  return useQuery({
    // Nothing of it is kept once it is off the screen, so that old evidence is never shown again.
    ...(subject && { gcTime: 0 }),
    ...options,
    queryKey: [subject, route, input, options.version],
    queryFn: ({ signal }) =>
      SLOW.includes(route) ? inTurn(route, () => call(route, input, signal)) : call(route, input, signal),
  });
}

/** Reads again what is on screen of one task, discussion or design, or with null of none. A read in progress may be from before. */
export async function refresh(task: string | null, route?: Reading): Promise<void> {
  const queryKey = route ? [task, route] : [task];
  await queries.cancelQueries({ queryKey, predicate: (query) => !query.isStatic() });
  await queries.invalidateQueries({ queryKey });
}

const slowCalls = new PQueue({ concurrency: SLOW_AT_ONCE });

function inTurn<T>(route: Route, step: () => Promise<T>): Promise<T> {
  // Whatever else is being drawn gets to ask too, so that the most urgent goes first.
  if (slowCalls.size === 0 && !slowCalls.isPaused) {
    slowCalls.pause();
    setTimeout(() => slowCalls.start(), GATHER_MS);
  }
  return slowCalls.add(step, { priority: -SLOW.indexOf(route) });
}

/** All that is on screen. What never changes is read again only if it failed. */
export function readAgain(): void {
  void queries.resetQueries({ predicate: (query) => query.isStatic() && query.state.status === "error" });
  void queries.invalidateQueries();
}
