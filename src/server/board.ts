import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createAdaptorServer } from "@hono/node-server";
import { Hono } from "hono";
import { readHomeSettings } from "../config/home-settings.ts";
import { logged } from "../diagnostics/log.ts";
import { BelayError, errorCode, type Problem, toProblem } from "../model/error.ts";
import { Client } from "../operations/client.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { newSecret } from "../secrets/tokens.ts";
import { boardPorts, registerBoard } from "../store/boards.ts";
import type { Store } from "../store/store.ts";
import { currentCards } from "../tasks/cards.ts";
import { type Admitted, createApi, refusalOf, respond, SLOW_UPLOADS } from "./api.ts";
import { listenForDevices } from "./devices.ts";
import { requireOwnOrigin, requireToken, securityHeaders } from "./guards.ts";
import { createPages } from "./pages.ts";
import { tokenOf } from "./token.ts";

const HOST = "127.0.0.1";
const DEFAULT_PORT = 4680;
const SCHEDULE_MS = 1000;

export interface Board {
  /** With the token in its fragment, which a browser sends to no server. */
  url: string;
  /** The same with a ticket that works once, because other users can read the arguments that a browser is given. */
  ticketUrl: string;
  /** Where paired devices reach it, if they do. */
  deviceUrl: string | null;
  /** Why remote runs cannot start, although they are set up. */
  problem: Problem | null;
}

/** Serves the board and its API until this process ends. Without `port`, any will do if the usual one is taken. */
export async function serveBoard(store: Store, port: number | undefined): Promise<Board> {
  const token = await tokenOf(store.home);
  const ticket = newSecret();
  await schedule(store);
  // Now, so that the first page does not wait for them.
  currentCards(store);

  const settings = readHomeSettings(store.home);
  const { temporal } = settings.cluster;
  const cluster = temporal ? await (await import("./cluster.ts")).serveCluster(store, settings, temporal) : undefined;

  // Whoever has the token is the person whose home this is.
  const client = new Client(store, { kind: "person", name: "board" });
  const app = new Hono<Admitted>()
    .route("/", cluster?.routes ?? new Hono())
    .use(securityHeaders({ framesCanvas: true }), requireOwnOrigin)
    .use("/api/*", requireToken(token, ticket), (context, next) => {
      context.set("visitor", { client });
      return next();
    })
    // A browser that was opened with a one-time ticket gets the token here.
    .post("/api/token", (context) => respond(context, { status: 200, body: { token } }))
    .route("/api", await createApi(store))
    .route("/", createPages())
    .onError((error, context) => respond(context, refusalOf(error)));
  const server = createAdaptorServer({ fetch: app.fetch, serverOptions: SLOW_UPLOADS });
  const listen = (at: number): Promise<unknown> => once(server.listen(at, HOST), "listening");
  await listen(port ?? DEFAULT_PORT).catch((cause: unknown) => {
    if (port === undefined) return listen(0);
    const holder = boardPorts(store).includes(port) ? "another board" : "another program";
    const reason = errorCode(cause) === "EADDRINUSE" ? `${holder} has it` : toProblem(cause).message;
    throw new BelayError("port-unavailable", `The board cannot use port ${port}: ${reason}.`, "choose another.", {
      option: "port",
    });
  });
  const taken = (server.address() as AddressInfo).port;
  registerBoard(store, taken);
  const listeners = [server];
  const giveUp = (error: unknown): never => {
    for (const listener of listeners) listener.close();
    throw error;
  };
  const forDevices = await listenForDevices(store, settings).catch(giveUp);
  if (forDevices) listeners.push(forDevices);
  const problem = await cluster?.start(taken).catch(giveUp);
  void keepScheduling(store);
  return {
    problem: problem ?? null,
    deviceUrl: settings.board.url ?? null,
    url: `http://${HOST}:${taken}/#token=${token}`,
    ticketUrl: `http://${HOST}:${taken}/#ticket=${ticket}`,
  };
}

/** A supervisor that is killed writes nothing more, so the board has to notice. */
async function keepScheduling(store: Store): Promise<never> {
  for (;;) {
    await sleep(SCHEDULE_MS);
    await schedule(store).catch(logged("scheduling"));
  }
}
