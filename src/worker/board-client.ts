import { createWriteStream, openAsBlob } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import {
  COMMAND_WAIT_MS,
  type Hello,
  id,
  problem,
  type RUN_CALLS,
  type RunReplies,
  type Ticket,
  type Welcome,
  WORKER_API,
  WORKER_HEADER,
} from "../cluster/protocol.ts";
import { BelayError, toError, toProblem } from "../model/error.ts";
import { parseJson } from "../model/json.ts";
import { fetchOutside } from "../sandbox/outgoing.ts";

/** After this a call is taken for lost, and made again. */
const CALL_MS = 3 * COMMAND_WAIT_MS;
const MAX_PAUSE_MS = 1000;

const refusal = z.object({ error: problem });
const welcome = z.object({
  board: id,
  namespace: z.string(),
  leaseMs: z.number(),
  name: z.string(),
  finished: z.array(id),
});

export interface Credentials {
  /** The board's origin. */
  url: string;
  token: string;
  worker: string;
}

/** Rejects with `board-unreachable` if the answer is not the board's own. */
export function greet(credentials: Credentials, hello: Hello): Promise<Welcome> {
  const init = { body: JSON.stringify(hello), signal: AbortSignal.timeout(COMMAND_WAIT_MS) };
  return exchange(credentials, "hello", init, async (response) => welcome.parse(await response.json()));
}

/** The board, as one run sees it. Every call may be repeated, so each is made until it is answered or `giveUp` aborts. */
export class RunClient {
  readonly #credentials: Credentials;
  readonly #path: string;
  readonly #giveUp: AbortSignal;

  constructor(credentials: Credentials, { taskId, runId, generation }: Ticket, giveUp: AbortSignal) {
    this.#credentials = credentials;
    this.#path = `${taskId}/${runId}/${generation}`;
    this.#giveUp = giveUp;
  }

  call<Call extends keyof RunReplies>(name: Call, input: z.input<(typeof RUN_CALLS)[Call]>): Promise<RunReplies[Call]> {
    const body = JSON.stringify(input);
    // A large batch on a slow line gets longer.
    const limitMs = CALL_MS + Math.ceil(body.length / 100);
    return this.#persist(
      name,
      async () => ({ body, signal: AbortSignal.timeout(limitMs) }),
      (response) => response.json() as Promise<RunReplies[Call]>,
    );
  }

  /** `giveUp` also ends a call that hangs, as a process's first does if a tunnel accepts it and closes at once. */
  take(): Promise<RunReplies["take"]> {
    const init = { body: "{}", signal: this.#giveUp };
    return this.#persist(
      "take",
      async () => init,
      (response) => response.json() as Promise<RunReplies["take"]>,
    );
  }

  download(have: string[], file: string): Promise<void> {
    const init = { body: JSON.stringify({ have }), signal: this.#giveUp };
    return this.#persist(
      "pack",
      async () => init,
      ({ body }) => pipeline(body ?? [], createWriteStream(file)),
    );
  }

  async downloadLarge(hash: string, take: (content: Readable) => Promise<unknown>): Promise<void> {
    const init = async (): Promise<RequestInit> => ({ signal: this.#giveUp });
    await this.#persist(`large/${hash}`, init, ({ body }) => take(Readable.from(body ?? [])));
  }

  async upload(file: string, name = "pack"): Promise<void> {
    const init = async (): Promise<RequestInit> => ({
      method: "PUT",
      body: await openAsBlob(file),
      signal: this.#giveUp,
    });
    await this.#persist(name, init, (response) => response.json());
  }

  async #persist<T>(
    name: string,
    init: () => Promise<RequestInit>,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    for (let pause = 50; ; pause = Math.min(2 * pause, MAX_PAUSE_MS)) {
      try {
        return await exchange(this.#credentials, `${this.#path}/${name}`, await init(), read);
      } catch (error) {
        // Room on the board's disk can be made, and nothing is lost meanwhile.
        if (!["board-unreachable", "storage-failed"].includes(toProblem(error).code) || this.#giveUp.aborted)
          throw error;
        await sleep(pause);
      }
    }
  }
}

async function exchange<T>(
  { url, token, worker }: Credentials,
  path: string,
  init: RequestInit,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const headers = { authorization: `Bearer ${token}`, [WORKER_HEADER]: worker };
  try {
    const response = await fetchOutside(`${url}${WORKER_API}/${path}`, {
      method: "POST",
      redirect: "error",
      headers,
      ...init,
    });
    if (response.ok) return await read(response);
    const error = refusal.safeParse(parseJson(await response.text())).data?.error;
    throw error ? toError(error) : new Error(`it answers with status ${response.status}`);
  } catch (cause) {
    if (cause instanceof BelayError) throw cause;
    const reason = toProblem((cause as Error).cause ?? cause).message;
    const hint = "check that `belay board` runs there. NODE_EXTRA_CA_CERTS names a certificate of your own to trust.";
    throw new BelayError("board-unreachable", `The board at ${url} cannot be reached: ${reason}.`, hint, { cause });
  }
}
