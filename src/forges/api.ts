// A forge's REST API. Pages, rate limits and the meaning of failures are handled here, once for all forges.

import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { BelayError } from "../model/error.ts";
import { isObject, parseJson } from "../model/json.ts";

/** A longer wait for a rate limit is left to the caller. */
const LONGEST_WAIT_MS = 10_000;
/** For a limit that names no end. */
const USUAL_WAIT_MS = 60_000;
const MAX_REASON = 500;

export interface Call {
  method: "GET" | "POST" | "PUT" | "PATCH";
  /** Below the API's root, with its query. */
  path: string;
  body?: unknown;
}

export interface Reply {
  status: number;
  headers: Headers;
  text: string;
}

export interface Transport {
  /** Such as "GitHub at github.com". */
  name: string;
  /** Completes "To sign in, …". */
  signIn: string;
  /** The query that asks for the largest page. */
  pageSize: string;
  /** Rejects only if there is no reply. */
  send(call: Call): Promise<Reply>;
}

export class Api {
  readonly #transport: Transport;
  readonly #signal: AbortSignal;

  constructor(transport: Transport, signal: AbortSignal) {
    this.#transport = transport;
    this.#signal = signal;
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return this.#parse(await this.#send({ method: "GET", path }), path, schema);
  }

  /** Undefined if it is not there, or the user may not see it. */
  async find<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const reply = await this.#send({ method: "GET", path }, [403, 404]);
    return reply.status < 300 ? this.#parse(reply, path, schema) : undefined;
  }

  /** The same, for plain text. */
  async findText(path: string): Promise<string | null> {
    const reply = await this.#send({ method: "GET", path }, [403, 404, 410]);
    return reply.status < 300 ? reply.text : null;
  }

  /** `page` takes the items out of one page. The next is asked for by number, so that no reply chooses where the token goes. */
  async list<T>(path: string, page: z.ZodType<T[]>, limit = Number.POSITIVE_INFINITY): Promise<T[]> {
    const first = `${path}${path.includes("?") ? "&" : "?"}${this.#transport.pageSize}`;
    const items: T[] = [];
    for (let number = 1; items.length < limit; number++) {
      const reply = await this.#send({ method: "GET", path: `${first}&page=${number}` });
      items.push(...this.#parse(reply, path, page));
      if (!reply.headers.get("link")?.includes('rel="next"')) break;
    }
    return items.slice(0, limit);
  }

  /** It is repeated only after a rate limit has refused it. */
  async write<T = unknown>(
    method: Exclude<Call["method"], "GET">,
    path: string,
    body: unknown,
    schema = z.unknown() as z.ZodType<T>,
  ): Promise<T> {
    return this.#parse(await this.#send({ method, path, body }), path, schema);
  }

  /** For what the forge would refuse, or has refused in a reply that looks like a success. */
  refusal(reason: string, hint = "deal with that on the forge, and ask again."): BelayError {
    return new BelayError("forge-refused", `${this.#transport.name} refuses: ${reason.replace(/\.$/, "")}.`, hint);
  }

  /** `accepted` are the failures that are an answer. */
  async #send(call: Call, accepted: number[] = [], mayWait = true): Promise<Reply> {
    const reply = await this.#transport.send(call);
    const waitMs = limitIn(reply);
    if (waitMs === undefined) {
      if (reply.status < 300 || accepted.includes(reply.status)) return reply;
      throw this.#failure(call, reply);
    }
    if (mayWait && waitMs <= LONGEST_WAIT_MS) {
      await sleep(waitMs, undefined, { signal: this.#signal });
      return this.#send(call, accepted, false);
    }
    const resetsAt = new Date(Date.now() + waitMs).toISOString();
    const message = `${this.#transport.name} takes no more of your requests until ${resetsAt}.`;
    throw new BelayError("forge-limit", message, "ask again then.", { resetsAt });
  }

  #failure({ method, path }: Call, { status, text }: Reply): BelayError {
    const { name, signIn } = this.#transport;
    if (status === 401) return signedOut(name, signIn);
    if (status >= 500) return unreachable(name, `it answered with status ${status}`);
    const reason = `${reasonIn(text) || `status ${status}`} (${method} ${decodeURIComponent(path.split("?", 1)[0] ?? "")})`;
    const lacksRight = status === 403 || status === 404;
    return this.refusal(reason, lacksRight ? "check that it exists, and that your token has the right." : undefined);
  }

  #parse<T>({ text }: Reply, path: string, schema: z.ZodType<T>): T {
    const result = schema.safeParse(parseJson(text));
    if (result.success) return result.data;
    const field = result.error.issues[0]?.path.join(".");
    throw unreachable(this.#transport.name, `its reply to ${path} is not as expected${field ? `, at ${field}` : ""}`);
  }
}

/** For a text that a forge may leave out or give as null. */
export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export function signedOut(name: string, signIn: string): BelayError {
  return new BelayError("forge-unavailable", `You are not signed in to ${name}.`, `${signIn}.`);
}

export function unreachable(name: string, cause: string): BelayError {
  const hint = "ask again later. Nothing is lost, and nothing is done twice.";
  return new BelayError("forge-down", `${name} cannot be used now: ${cause}.`, hint);
}

/** How long a rate limit asks to wait, if the reply is one. */
function limitIn({ status, headers, text }: Reply): number | undefined {
  const header = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
  const after = header("retry-after");
  const isSpent = header("ratelimit-remaining") === "0";
  if (status !== 429 && !(status === 403 && (after || isSpent || /rate limit/i.test(text)))) return undefined;
  const reset = isSpent && header("ratelimit-reset");
  const end = after
    ? Date.now() + Number(after) * 1000 || Date.parse(after)
    : reset
      ? Number(reset) * 1000
      : Number.NaN;
  return Number.isNaN(end) ? USUAL_WAIT_MS : Math.max(0, end - Date.now());
}

/** The messages in an error's body, however they are nested. */
function reasonIn(text: string): string {
  const messages = (value: unknown): string[] => {
    if (typeof value === "string") return [value];
    if (Array.isArray(value)) return value.flatMap(messages);
    if (!isObject(value)) return [];
    const named = [value.message, value.error, value.error_description, value.errors].filter(Boolean);
    return (named.length > 0 ? named : Object.values(value)).flatMap(messages);
  };
  return [...new Set(messages(parseJson(text)))].join(": ").slice(0, MAX_REASON);
}
