// The board as paired devices reach it. It has a listener of its own that does not know the board's token, so no header
// that a proxy sends can make a request pass for a local one.

import type { ServerType } from "@hono/node-server";
import { getConnInfo } from "@hono/node-server/conninfo";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import type { HomeSettings } from "../config/home-settings.ts";
import { EARLIER_TOKEN } from "../model/device.ts";
import { BelayError } from "../model/error.ts";
import { Client } from "../operations/client.ts";
import { isLoopback, parseHost } from "../sandbox/hosts.ts";
import { portServing } from "../store/boards.ts";
import { isPaired, recogniseDevice, redeemCode } from "../store/devices.ts";
import type { Store } from "../store/store.ts";
import { type Admitted, createApi, refusalOf, respond } from "./api.ts";
import { bearerOf, securityHeaders } from "./guards.ts";
import { Guesses } from "./guesses.ts";
import { listenFor } from "./listener.ts";
import { createPages } from "./pages.ts";

/** Returns the listener, unless the settings name no address or another board of this home has it. */
export async function listenForDevices(store: Store, settings: HomeSettings): Promise<ServerType | undefined> {
  const { url, listen } = settings.board;
  const at = parseHost(listen);
  if (!url || !at || portServing(store, "devices") === at.port) return undefined;
  return listenFor("devices", store, settings, (await createApp(store, url, at.name)).fetch);
}

async function createApp(store: Store, url: string, listenHost: string): Promise<Hono<Admitted>> {
  return new Hono<Admitted>()
    .use(securityHeaders({ framesCanvas: false }), requireNamedOrigin(url, listenHost))
    .use("/api/*", requireDevice(store))
    .route("/api", await createApi(store))
    .route("/", createPages())
    .onError((error, context) => respond(context, refusalOf(error)));
}

/** A proxy passes on the browser's `Host`, with or without its port, or sends the address that it connects to. */
function requireNamedOrigin(url: string, listenHost: string): MiddlewareHandler {
  const hosts = [parseHost(new URL(url).host)?.name, listenHost];
  return (context, next) => {
    const { host = "", origin = url } = context.req.header();
    const name = parseHost(host)?.name ?? "";
    if (origin === url && (hosts.includes(name) || isLoopback(name))) return next();
    throw new BelayError("forbidden", "The board answers only its own pages.", "open the address in `board.url`.");
  };
}

/** A pairing code stands in for a token once, and only to fetch one. */
function requireDevice(store: Store): MiddlewareHandler<Admitted> {
  const guesses = new Guesses();
  return async (context, next) => {
    const given = bearerOf(context);
    const wantsToken = context.req.method === "POST" && context.req.path === "/api/token";
    // Before the limit, because behind a proxy a guesser has the same address as every device.
    const device = recogniseDevice(store, given);
    if (device) {
      const { id, name, readOnly } = device;
      const client = new Client(store, { kind: "device", name }, { isReadOnly: readOnly });
      context.set("visitor", { client, device: id, isRevoked: () => !isPaired(store, id) });
      return next();
    }
    if (given === "") throw unpaired(context);
    // Never a forwarded header, which the guesser could choose.
    const source = getConnInfo(context).remote.address ?? "";
    const seconds = guesses.wait(source);
    if (seconds > 0) throw tooManyGuesses(context, seconds);
    const token = wantsToken && redeemCode(store, given, context.req.header(EARLIER_TOKEN));
    if (token) return respond(context, { status: 200, body: { token } });
    guesses.count(source, given);
    throw unpaired(context);
  };
}

function unpaired(context: Context): BelayError {
  context.header("www-authenticate", "Bearer");
  const hint = "pair this device on Belay's own machine, and open the link that you get there.";
  return new BelayError("unauthorized", "The request has no token of a paired device.", hint);
}

function tooManyGuesses(context: Context, seconds: number): BelayError {
  context.header("retry-after", String(seconds));
  return new BelayError("too-many-guesses", "Too many wrong codes or tokens were tried.", `try again in ${seconds} s.`);
}
