import { Hono } from "hono";
import { openCoordinator } from "../cluster/coordinator.ts";
import { startDispatching } from "../cluster/dispatching.ts";
import { WORKER_API } from "../cluster/protocol.ts";
import type { HomeSettings } from "../config/home-settings.ts";
import type { Problem } from "../model/error.ts";
import { identityOf } from "../store/identity.ts";
import type { Store } from "../store/store.ts";
import { refusalOf, respond } from "./api.ts";
import { listenFor } from "./listener.ts";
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
      // Other machines get the workers' routes alone. The pages and the rest of the API stay on loopback.
      await listenFor("workers", store, settings, routes.fetch);
      return startDispatching(coordinator, temporal, port);
    },
  };
}
