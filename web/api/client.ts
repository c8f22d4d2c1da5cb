import { createParser } from "eventsource-parser";
import { EARLIER_TOKEN } from "../../src/model/device.ts";
import { BelayError, type Problem, toError } from "../../src/model/error.ts";
import type { Input, Replies, Route, StreamRoute } from "../../src/server/routes.ts";
import { cell } from "../ui/cell.ts";

const RETRY_MS = 500;
/** Long enough for the board to be restarted. */
const PATIENCE_MS = 30_000;
/** The board writes to a stream every 15 seconds. A connection that died while a phone slept just stays silent. */
const SILENCE_MS = 45_000;
/** After a refusal, which is not likely to change soon. */
export const REFUSED_MS = 5000;

/** Why the token or the code in the address was not accepted. */
export const linkRefusal = cell<Problem | undefined>(undefined);

/** Every request waits for this, or a first visit's would be refused. If it fails, an earlier token may still work. */
const tokenTaken = takeToken().catch(() => {});

/**
 * Moves the token from the address to storage that only this origin can read, since a cookie would reach every port.
 * Returns whether it took one.
 */
export async function takeToken(): Promise<boolean> {
  const given = new URLSearchParams(location.hash.slice(1));
  const secret = given.get("token") ?? given.get("ticket") ?? given.get("pair");
  if (!secret) return false;
  history.replaceState(null, "", location.pathname + location.search);
  // Any site can link here, so only what the board accepts replaces a token that works.
  const headers = { authorization: `Bearer ${secret}`, [EARLIER_TOKEN]: localStorage.getItem("token") ?? "" };
  const reply = await fetch("/api/token", { method: "POST", headers });
  if (reply.ok) localStorage.setItem("token", ((await reply.json()) as { token: string }).token);
  else linkRefusal.set(((await reply.json()) as { error: Problem }).error);
  return reply.ok;
}

/** While the board cannot be reached it asks again under one key, so that nothing is done twice. */
export async function call<R extends Route>(route: R, input: Input<R>, signal?: AbortSignal): Promise<Replies[R]> {
  const headers = { "idempotency-key": crypto.randomUUID() };
  for (let waited = 0; waited < PATIENCE_MS; waited += RETRY_MS) {
    try {
      return await (await request(route, input, headers, signal)).json();
    } catch (error) {
      if (error instanceof BelayError) throw error;
      await pause(signal);
    }
  }
  const hint = "start it again with `belay board`, and look whether this took effect before you repeat it.";
  throw new BelayError("unreachable", "The board cannot be reached.", hint);
}

interface Listener<Data> {
  /** Called with what arrived together. */
  onData(data: Data[], cursor: number): void;
  onConnection?(problem: unknown): void;
  signal: AbortSignal;
}

/** Follows a stream until `signal` aborts. After a break it resumes from the last message that arrived whole. */
export async function follow<R extends StreamRoute>(
  route: R,
  input: Input<R> & { after: number },
  { onData, onConnection, signal }: Listener<Replies[R]>,
): Promise<void> {
  let { after } = input;
  while (!signal.aborted) {
    const silence = new AbortController();
    const watch = (): number => window.setTimeout(() => silence.abort(), SILENCE_MS);
    let watching = watch();
    let wait = RETRY_MS;
    try {
      const { body } = await request(route, { ...input, after }, {}, AbortSignal.any([signal, silence.signal]));
      onConnection?.(null);
      const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
      const arrived: Replies[R][] = [];
      const parser = createParser({
        onEvent({ id, data }) {
          arrived.push(JSON.parse(data));
          after = Number(id);
        },
      });
      for (let chunk = await reader.read(); !chunk.done && !signal.aborted; chunk = await reader.read()) {
        clearTimeout(watching);
        watching = watch();
        parser.feed(chunk.value);
        if (arrived.length > 0) onData(arrived.splice(0), after);
      }
    } catch (error) {
      if (!signal.aborted) onConnection?.(error);
      if (error instanceof BelayError) wait = REFUSED_MS;
    }
    clearTimeout(watching);
    await pause(undefined, wait);
  }
}

async function request(route: Route, input: object, headers: object, signal?: AbortSignal): Promise<Response> {
  const [method, template = ""] = route.split(" ");
  const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = encodeURIComponent(fields.get(name));
    fields.delete(name);
    return value;
  });
  await tokenTaken;
  const response = await fetch(`/api${path}${method === "GET" ? `?${new URLSearchParams([...fields])}` : ""}`, {
    method,
    signal,
    headers: { ...headers, authorization: `Bearer ${localStorage.getItem("token") ?? ""}` },
    body: method === "GET" ? null : JSON.stringify(Object.fromEntries(fields)),
  });
  if (response.ok) return response;
  throw toError(((await response.json()) as { error: Problem }).error);
}

export async function pause(signal?: AbortSignal, ms = RETRY_MS): Promise<void> {
  signal?.throwIfAborted();
  await new Promise((resolve) => setTimeout(resolve, ms));
}
