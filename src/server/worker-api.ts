import { createReadStream, createWriteStream, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Context, Hono } from "hono";
import * as z from "zod";
import type { Coordinator } from "../cluster/coordinator.ts";
import { welcome } from "../cluster/enrolment.ts";
import { refused } from "../cluster/entries.ts";
import { applyWrite, awaitCommands } from "../cluster/exchange.ts";
import { receivePack, settleRemote } from "../cluster/landing.ts";
import type { WorkerIdentity } from "../cluster/lease.ts";
import { type Lease, leaseOf, requireLease } from "../cluster/lease.ts";
import { packFor, takeRun } from "../cluster/orders.ts";
import { HELLO, id, largeHash, RUN_CALLS, type RunReplies, WORKER_HEADER } from "../cluster/protocol.ts";
import { admitLargeFile, findLargeFile } from "../git/lfs.ts";
import { BelayError } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { parseJson } from "../model/json.ts";
import { parseInput } from "../operations/input.ts";
import { requireParentUnchanged } from "../runs/session.ts";
import { readReply } from "../store/events.ts";
import { objectsPath, scratchPath } from "../store/paths.ts";
import { getTask } from "../store/tasks.ts";
import { recogniseToken } from "../store/tokens.ts";
import { limitBody } from "./api.ts";
import { bearerOf } from "./guards.ts";

/** A batch may hold a whole protocol frame, as a diff with both its sides. */
const WRITE_MIB = 128;
const PACK_MIB = 2048;
const RUN = "/:taskId/:runId/:generation";
const TICKET = z.object({ taskId: id, runId: id, generation: z.coerce.number().int() });

type Env = { Variables: { caller: WorkerIdentity } };
type Handlers = {
  [Call in keyof RunReplies]: (
    lease: Lease,
    input: z.infer<(typeof RUN_CALLS)[Call]>,
    request: Request,
  ) => Promise<RunReplies[Call]>;
};

/** All that a worker's token opens. The board's own token opens none of it. */
export function createWorkerApi(coordinator: Coordinator): Hono<Env> {
  const { store } = coordinator;
  const leaseIn = (context: Context<Env>): Lease =>
    leaseOf(store, context.var.caller, parseInput(TICKET, context.req.param()));
  const bodyOf = async <T>({ req }: Context, schema: z.ZodType<T>): Promise<T> =>
    parseInput(schema, parseJson(await req.text()));
  /** In the run's own folder, which goes when the run ends, however it does. */
  const newFile = (lease: Lease): string => {
    const folder = scratchPath(store, requireLease(store, lease).taskId);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return join(folder, `${newId(8)}.pack`);
  };

  const storeOf = (context: Context<Env>): string => objectsPath(store, requireLease(store, leaseIn(context)).taskId);
  const api = new Hono<Env>()
    .use((context, next) => {
      const token = recogniseToken(store, bearerOf(context));
      if (!token) {
        const hint = "set BELAY_WORKER_TOKEN to one from `belay worker token`, run on the board's machine.";
        throw new BelayError("unauthorized", "The board does not know this worker's token, or has revoked it.", hint);
      }
      context.set("caller", { token, worker: parseInput(id, context.req.header(WORKER_HEADER)) });
      return next();
    })
    .post("/hello", limitBody(1), async (context) =>
      context.json(welcome(coordinator, context.var.caller, await bodyOf(context, HELLO))),
    )
    .post(`${RUN}/pack`, limitBody(1), async (context) => {
      const lease = leaseIn(context);
      const file = newFile(lease);
      await packFor(store, lease, (await bodyOf(context, RUN_CALLS.pack)).have, file);
      const stream = createReadStream(file).once("close", () => rmSync(file, { force: true }));
      return context.body(Readable.toWeb(stream) as ReadableStream);
    })
    .put(`${RUN}/pack`, limitBody(PACK_MIB), async (context) => {
      const lease = leaseIn(context);
      const file = newFile(lease);
      await pipeline(context.req.raw.body ?? [], createWriteStream(file))
        .then(() => receivePack(store, lease, file))
        .finally(() => rmSync(file, { force: true }));
      return context.json({});
    })
    .post(`${RUN}/large/:hash`, (context) => {
      const file = findLargeFile(storeOf(context), parseInput(largeHash, context.req.param("hash")));
      if (!file) throw refused("this Git LFS file");
      return context.body(Readable.toWeb(createReadStream(file)) as ReadableStream);
    })
    .put(`${RUN}/large/:hash`, limitBody(PACK_MIB), async (context) => {
      const hash = parseInput(largeHash, context.req.param("hash"));
      if (await admitLargeFile(storeOf(context), hash, Readable.from(context.req.raw.body ?? [])))
        return context.json({});
      throw refused("this Git LFS file");
    });

  const handlers: Handlers = {
    take: (lease) => takeRun(store, lease),
    async write(lease, { number, write }) {
      applyWrite(store, lease, number, write);
      return {};
    },
    commands: (lease, { received }, { signal }) => awaitCommands(coordinator, lease, received, signal),
    async fork(lease) {
      requireParentUnchanged(store, getTask(store, requireLease(store, lease).taskId));
      return {};
    },
    reply: async (lease) => ({ text: readReply(store, requireLease(store, lease).id) }),
    settle: async (lease, settlement) => ({ returned: await settleRemote(store, lease, settlement) }),
  };
  for (const name of Object.keys(handlers) as (keyof Handlers)[]) {
    const handle = handlers[name] as (lease: Lease, input: unknown, request: Request) => Promise<object>;
    api.post(`${RUN}/${name}`, limitBody(name === "write" || name === "settle" ? WRITE_MIB : 1), async (context) => {
      const input = await bodyOf<unknown>(context, RUN_CALLS[name]);
      return context.json(await handle(leaseIn(context), input, context.req.raw));
    });
  }
  return api;
}
