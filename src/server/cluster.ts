import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { Hono } from "hono";
import { openCoordinator } from "../cluster/coordinator.ts";
import { startDispatching } from "../cluster/dispatching.ts";
import { WORKER_API } from "../cluster/protocol.ts";
import type { HomeSettings } from "../config/home-settings.ts";
import { readPem } from "../config/pem.ts";
import { BelayError, type Problem, toProblem } from "../model/error.ts";
import { isLoopback, parseHost } from "../sandbox/hosts.ts";
import { registerListener } from "../store/boards.ts";
import { identityOf } from "../store/identity.ts";
import type { Store } from "../store/store.ts";
import { refusalOf, respond, SLOW_UPLOADS } from "./api.ts";
import { createWorkerApi } from "./worker-api.ts";

export interface ServedCluster {
  /** The workers' routes, for the board's own port. */
  routes: Hono;
  /** Call it once the board listens. Returns why remote runs cannot start yet, if so. */
  start(port: number): Promise<Problem | null>;
}

export async function serveCluster(store: Store, settings: HomeSettings, temporal: string): Promise<ServedCluster> {
  const coordinator = openCoordinator(store, settings, await identityOf(store.home));
  const routes = new Hono()
    .route(WORKER_API, createWorkerApi(coordinator))
    .onError((error, context) => respond(context, refusalOf(error)));
  return {
    routes,
    async start(port) {
      await listenForWorkers(store, settings, routes);
      return startDispatching(coordinator, temporal, port);
    },
  };
}

/** Other machines get the workers' routes alone. The pages and the rest of the API stay on loopback. */
async function listenForWorkers(store: Store, settings: HomeSettings, { fetch }: Hono): Promise<void> {
  const { listen, certificate, key, insecure } = settings.cluster.api;
  const at = listen && parseHost(listen);
  if (!at) return;
  if (!certificate && !insecure && !isLoopback(at.name)) {
    const message = `Prompts, code and tokens would cross the network unencrypted at ${listen}.`;
    const hint = `set \`cluster.api.certificate\` and \`key\` in ${settings.file}, or \`insecure: true\` if the network itself encrypts.`;
    throw new BelayError("tls-required", message, hint);
  }
  const tls = certificate && key && { cert: readPem(settings, certificate), key: readPem(settings, key) };
  try {
    const serverOptions = { ...SLOW_UPLOADS, ...tls };
    const server = createAdaptorServer({ fetch, serverOptions, ...(tls && { createServer }) });
    await once(server.listen(at.port, at.name), "listening");
    registerListener(store, (server.address() as AddressInfo).port, "workers");
  } catch (cause) {
    const message = `The board cannot serve workers at ${listen}: ${toProblem(cause).message}.`;
    throw new BelayError("port-unavailable", message, `check \`cluster.api\` in ${settings.file}.`, { cause });
  }
}
