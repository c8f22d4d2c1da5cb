import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { logError } from "../diagnostics/log.ts";
import { BelayError, isAbort, isRefusal, toProblem } from "../model/error.ts";
import type { ErrorCode } from "../model/error-codes.ts";
import type { Feed } from "../model/feed.ts";
import { isObject, parseJson } from "../model/json.ts";
import type { Client } from "../operations/client.ts";
import type { Operation } from "../operations/operation.ts";
import { redactorFor } from "../runtimes/environment.ts";
import type { Answer } from "../store/calls.ts";
import type { Store } from "../store/store.ts";
import { Once } from "./once.ts";
import { describeApi } from "./openapi.ts";
import { fromHttp, fromQuery, loadRoutes } from "./routes.ts";
import { streamFeed } from "./stream.ts";

const MIB = 1024 * 1024;
/** A message's attachments in base64, with its prompt. */
const MESSAGE_MIB = 32;
const STATUSES: Partial<Record<ErrorCode, number>> = {
  usage: 400,
  unauthorized: 401,
  forbidden: 403,
  "unknown-route": 404,
  "unknown-task": 404,
  "unknown-request": 404,
  "unknown-discussion": 404,
  "unknown-device": 404,
  "body-too-large": 413,
  "too-many-guesses": 429,
};

/** Whom a listener's guard has let in. */
interface Visitor {
  client: Client;
  /** The id of a paired device. */
  device?: string;
  isRevoked?(): boolean;
}

export type Admitted = { Variables: { visitor: Visitor } };

/** Put it behind a guard that sets `visitor`. */
export async function createApi(store: Store): Promise<Hono<Admitted>> {
  const once = new Once(store);
  const routes = await loadRoutes();
  const api = new Hono<Admitted>().get("/openapi.json", (context) =>
    respond(context, { status: 200, body: describeApi(routes) }),
  );

  for (const { name, operation, method, path } of routes) {
    const limit = limitBody("prompt" in operation.input ? MESSAGE_MIB : 1);
    api.on(method, path.replace(/\{(\w+)\}/g, ":$1"), limit, async (context) => {
      const { client, device, isRevoked } = context.get("visitor");
      // Sending a body or waiting for a task can outlast a device's access.
      const unlessRevoked = <T>(value: T): T => {
        if (isRevoked?.()) throw new BelayError("unauthorized", "This device was revoked.", "pair it again.");
        return value;
      };
      const given = unlessRevoked(await readInput(context, operation));
      const input = fromHttp(operation, given);
      const call = (): Promise<unknown> => client.callWith(name, input, operation.abortable && context.req.raw.signal);
      if (operation.streams) return streamFeed(context, (await call()) as Feed<unknown>, isRevoked);
      const answer = (): Promise<Answer> =>
        call().then(
          (body = {}) => ({ status: 200, body }),
          (error: unknown) => (isAbort(error) ? Promise.reject(error) : refusalOf(error)),
        );
      const reply = (answered: Answer): Response => respond(context, unlessRevoked(answered));
      const key = method === "GET" || operation.secret ? undefined : context.req.header("idempotency-key");
      if (key) return reply(await once.answer({ key, device }, { route: operation.route, given }, answer));
      if (!operation.once) return reply(await answer());
      const hint = "send a random text in that header, and the same one when you retry.";
      throw new BelayError("usage", "This request needs an Idempotency-Key.", hint);
    });
  }
  return api.all("*", ({ req }) => {
    throw new BelayError("unknown-route", `There is no ${req.method} ${req.path}.`, "/api/openapi.json lists them.");
  });
}

export function refusalOf(error: unknown): Answer {
  const status = isRefusal(error) ? (STATUSES[error.code] ?? 409) : 500;
  if (status === 500 && !isAbort(error)) logError("a request to the board", error);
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

async function readInput({ req }: Context, operation: Operation): Promise<object> {
  const refuse = (message: string): BelayError =>
    new BelayError("usage", message, "/api/openapi.json describes this route.");
  const isRead = req.method === "GET";
  const query = Object.entries(req.queries());
  if (!isRead && query.length > 0) throw refuse(`A ${req.method} takes its input in the body, and none in the query.`);
  const given = isRead ? req.query() : parseJson((await req.text()) || "{}");
  if (!isObject(given)) throw refuse("The body is not a JSON object.");
  const [repeated] = [
    ...query.flatMap(([name, values]) => (values.length > 1 ? name : [])),
    ...Object.keys(req.param()).filter((name) => Object.hasOwn(given, name)),
  ];
  if (repeated) throw refuse(`${repeated} is given twice.`);
  if (!isRead) return { ...given, ...req.param() };
  const resumed = operation.streams && req.header("last-event-id");
  return fromQuery(operation, { ...req.query(), ...req.param(), ...(resumed && { after: resumed }) });
}

/** A worker's bundle may take longer than Node's five minutes. */
export const SLOW_UPLOADS = { requestTimeout: 0, headersTimeout: 60_000 };
