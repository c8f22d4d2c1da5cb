import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type * as z from "zod";
import { BelayError, isAbort, isRefusal, toProblem } from "../model/error.ts";
import { isObject, parseJson } from "../model/json.ts";
import { redactorFor } from "../runtimes/environment.ts";
import type { Answer } from "../store/calls.ts";
import { handlersFor, type Served } from "./handlers.ts";
import { Once } from "./once.ts";
import { partsOf, ROUTES, type Route, type RouteSpec } from "./routes.ts";
import { type Feed, streamFeed } from "./stream.ts";

const MIB = 1024 * 1024;
/** A message's attachments in base64, with its prompt. */
const MESSAGE_MIB = 32;
const STATUSES: Record<string, number> = {
  usage: 400,
  unauthorized: 401,
  forbidden: 403,
  "unknown-route": 404,
  "unknown-task": 404,
  "unknown-request": 404,
  "unknown-discussion": 404,
  "body-too-large": 413,
};

export function createApi(served: Served): Hono {
  const api = new Hono();
  const handlers = handlersFor(served);
  const once = new Once(served.store);

  for (const [route, { input, mode }] of Object.entries(ROUTES) as [Route, RouteSpec][]) {
    const { method, path } = partsOf(route);
    const handle = handlers[route] as (input: unknown, signal: AbortSignal) => unknown;
    const limit = limitBody("prompt" in input.shape ? MESSAGE_MIB : 1);
    api.on(method, path.replace(/\{(\w+)\}/g, ":$1"), limit, async (context) => {
      const given = await readInput(context, mode);
      const parsed = parseInput(input, given);
      const call = async (): Promise<unknown> => handle(parsed, context.req.raw.signal);
      if (mode === "stream") return streamFeed(context, (await call()) as Feed<unknown>);
      const perform = (): Promise<Answer> =>
        call().then(
          (body) => ({ status: 200, body }),
          (error: unknown) => (isAbort(error) ? Promise.reject(error) : refusalOf(error)),
        );
      // An answer that is kept must not be the token.
      const key = method === "GET" || route === "POST /token" ? undefined : context.req.header("idempotency-key");
      if (key) return respond(context, await once.answer(key, { route, given }, perform));
      if (mode !== "once") return respond(context, await perform());
      const hint = "send a random text in that header, and the same one when you retry.";
      throw new BelayError("usage", "This request needs an Idempotency-Key.", hint);
    });
  }
  return api.all("*", ({ req }) => {
    throw new BelayError("unknown-route", `There is no ${req.method} ${req.path}.`, "/api/openapi.json lists them.");
  });
}

export function parseInput<T>(schema: z.ZodType<T>, given: unknown): T {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 3).map((issue) => [...issue.path, issue.message].join(": "));
  throw new BelayError("usage", `${faults.join("; ")}.`, "/api/openapi.json describes this route.");
}

export function refusalOf(error: unknown): Answer {
  const status = isRefusal(error) ? (STATUSES[error.code] ?? 409) : 500;
  return { status, body: { error: redactorFor().data(toProblem(error)) } };
}

export function respond(context: Context, { status, body }: Answer): Response {
  return context.json(body, status as ContentfulStatusCode, { "cache-control": "no-store" });
}

export function limitBody(mebibytes: number): MiddlewareHandler {
  const counting = bodyLimit({
    maxSize: mebibytes * MIB,
    onError(context) {
      // The rest of the body is not read, so the connection cannot carry another request.
      context.header("connection", "close");
      throw new BelayError(
        "body-too-large",
        `The request is past the limit of ${mebibytes} MiB.`,
        "send less at once.",
      );
    },
  });
  // Counting makes a stream of the body, which costs more than all the rest of a small request.
  return (context, next) =>
    Number(context.req.header("content-length")) <= mebibytes * MIB ? next() : counting(context, next);
}

async function readInput({ req }: Context, mode: RouteSpec["mode"]): Promise<object> {
  const resumed = mode === "stream" && req.header("last-event-id");
  if (req.method === "GET") return { ...req.query(), ...req.param(), ...(resumed && { after: resumed }) };
  const body = parseJson((await req.text()) || "{}");
  if (isObject(body)) return { ...body, ...req.param() };
  throw new BelayError("usage", "The body is not a JSON object.", "/api/openapi.json describes this route.");
}

/** A worker's bundle may take longer than Node's five minutes. */
export const SLOW_UPLOADS = { requestTimeout: 0, headersTimeout: 60_000 };
