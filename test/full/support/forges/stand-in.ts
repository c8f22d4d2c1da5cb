// What the stand-ins for GitHub and GitLab do alike with a call: find its handler, page the reply, and check both.

import type { IncomingMessage } from "node:http";
import { dirname } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { checkerFor } from "./description.ts";
import { type Answer, FORGE_PROGRAMS } from "./front.ts";

const PAGE_SIZE = 5;
const DEAD_PROXY = "http://127.0.0.1:1";

export const TOKEN = "made-up-token-of-the-user";

/** With it, a tool reaches nothing but loopback, and no keyring. */
export const OFFLINE_ENV = {
  PATH: [FORGE_PROGRAMS, dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
  HTTP_PROXY: DEAD_PROXY,
  HTTPS_PROXY: DEAD_PROXY,
  http_proxy: DEAD_PROXY,
  https_proxy: DEAD_PROXY,
  NO_PROXY: "127.0.0.1,localhost",
  no_proxy: "127.0.0.1,localhost",
  DBUS_SESSION_BUS_ADDRESS: "unix:path=/dev/null",
};

export interface Call {
  parameters: Record<string, string>;
  query: Record<string, string>;
  body: Record<string, string>;
  /** The page of the items that the call asks for. */
  page<T>(items: T[]): T[];
}

/** By the routes of the description. Each returns the JSON of a success, or throws an `Outcome`. */
export type Handlers = Record<string, (call: Call) => unknown>;

/** An answer that is not the JSON of a success. */
export class Outcome extends Error {
  readonly answer: Answer;

  constructor(answer: Answer) {
    super(`status ${answer.status}`);
    this.answer = answer;
  }
}

export function json(status: number, value: unknown, headers: Record<string, string> = {}): Answer {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(value) };
}

export function refuse(status: number, message: unknown, more = {}): never {
  throw new Outcome(json(status, { message, ...more }));
}

/** Any error but an `Outcome` fails the test, even if Belay copes with the status 500 that it gets. */
export function failingTheTest(answer: (request: IncomingMessage, body: Buffer) => Answer) {
  const mismatches: string[] = [];
  onTestFinished(() => expect(mismatches, "what the stand-in did not expect").toEqual([]));
  return (request: IncomingMessage, body: Buffer): Answer => {
    try {
      return answer(request, body);
    } catch (error) {
      if (error instanceof Outcome) return error.answer;
      mismatches.push(`${request.method} ${request.url}: ${error.message}`);
      return json(500, { message: error.message });
    }
  };
}

/** `root` is the part of the path that comes before the routes. */
export function dispatch(
  { checker, handlers, root }: { checker: ReturnType<typeof checkerFor>; handlers: Handlers; root: string },
  request: IncomingMessage,
  bytes: Buffer,
): Answer {
  const url = new URL(request.url, `http://${request.headers.host}`);
  if (!url.pathname.startsWith(root)) throw new Error(`The API is not at ${url.pathname}`);
  const { route, parameters } = checker.match(request.method, url.pathname.slice(root.length));
  const query = Object.fromEntries(url.searchParams);
  const body = bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined;
  if (body && !request.headers["content-type"]?.startsWith("application/json"))
    throw new Error("It is not sent as JSON");
  checker.checkCall(route, query, body);

  const headers: Record<string, string> = {};
  function page<T>(items: T[]): T[] {
    const number = Number(query.page ?? 1);
    const last = Math.max(1, Math.ceil(items.length / PAGE_SIZE));
    const links = { first: 1, last, ...(number < last && { next: number + 1 }) };
    const linkTo = ([name, to]: [string, number]) =>
      `<${url.origin}${url.pathname}?${new URLSearchParams({ ...query, page: String(to) })}>; rel="${name}"`;
    headers.link = Object.entries(links).map(linkTo).join(", ");
    return items.slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE);
  }
  const value = handlers[route]({ parameters, query, body, page });
  const status = request.method === "POST" ? 201 : 200;
  return json(status, checker.completeReply(route, status, value), headers);
}
