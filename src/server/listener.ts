// A port of the board's besides its local one. Other machines may reach it, so it needs TLS beyond loopback.

import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { createAdaptorServer, type ServerType } from "@hono/node-server";
import type { Hono } from "hono";
import type { HomeSettings } from "../config/home-settings.ts";
import { readPem } from "../config/pem.ts";
import { BelayError, toProblem } from "../model/error.ts";
import { isLoopback, parseHost } from "../sandbox/hosts.ts";
import { registerListener } from "../store/boards.ts";
import type { Store } from "../store/store.ts";
import { SLOW_UPLOADS } from "./api.ts";

const KINDS = {
  devices: { section: "board", otherwise: "listen on 127.0.0.1 behind a TLS proxy", serverOptions: {} },
  workers: {
    section: "cluster.api",
    otherwise: "`insecure: true` if the network itself encrypts",
    serverOptions: SLOW_UPLOADS,
  },
} as const;

/** Returns undefined if the settings name no address to listen on. */
export async function listenFor(
  kind: keyof typeof KINDS,
  store: Store,
  settings: HomeSettings,
  fetch: Hono["fetch"],
): Promise<ServerType | undefined> {
  const { section, otherwise, serverOptions } = KINDS[kind];
  const { listen, certificate, key, insecure } =
    kind === "devices" ? { ...settings.board, insecure: false } : settings.cluster.api;
  const at = listen && parseHost(listen);
  if (!at) return undefined;
  if (!certificate && !insecure && !isLoopback(at.name)) {
    const message = `Prompts, code and tokens would cross the network unencrypted at ${listen}.`;
    const hint = `set \`${section}.certificate\` and \`key\` in ${settings.file}, or ${otherwise}.`;
    throw new BelayError("tls-required", message, hint);
  }
  const read = (path: string): Buffer => readPem(settings, path, section);
  const tls = certificate && key && { cert: read(certificate), key: read(key) };
  try {
    const server = createAdaptorServer({
      fetch,
      serverOptions: { ...serverOptions, ...tls },
      ...(tls && { createServer }),
    });
    await once(server.listen(at.port, at.name), "listening");
    registerListener(store, (server.address() as AddressInfo).port, kind);
    return server;
  } catch (cause) {
    const message = `The board cannot serve ${kind} at ${listen}: ${toProblem(cause).message}.`;
    throw new BelayError("port-unavailable", message, `check \`${section}\` in ${settings.file}.`, { cause });
  }
}
