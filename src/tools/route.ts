import type { RuntimeManifest } from "../model/manifest.ts";
import { type CatalogEntry, type ToolServer, variablesOf } from "../model/tool-server.ts";
import { takesTransport } from "../runtimes/tool-servers.ts";

/** An agent can use all of a server that it is handed, and read whatever that server is given. */
export function routeServers(servers: ToolServer[], runtime: RuntimeManifest): CatalogEntry[] {
  return servers.map((server) => {
    const open = [...server.deny, ...server.ask, ...variablesOf(server)].length === 0;
    return { ...server, route: open && takesTransport(runtime, server.transport) ? "native" : "gateway" };
  });
}
