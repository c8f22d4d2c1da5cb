import { endpointOf } from "../model/sandbox.ts";
import { type CatalogEntry, wordsOf } from "../model/tool-server.ts";
import type { ServerDescriptor } from "../runtimes/tool-servers.ts";
import type { ToolOptions } from "./options.ts";

/** The tool servers of one agent process. */
export interface RunTools {
  /** What its sandbox must let the agent reach: the gateway, and the servers that it is handed. */
  needs: { endpoints: string[]; programs: string[]; folders: string[] };
  /** What `connect` will return, but for the gateway's lists of tools. */
  planned: ServerDescriptor[];
  /** Starts the gateway's servers in the run's process tree, and returns what to tell the agent. */
  connect(): Promise<ServerDescriptor[]>;
  /** Calls are served from now on. */
  activate(): void;
  /** No call is served any more, and those in progress are cancelled. */
  revoke(): void;
  /** Resolves once every call is journaled. Close the broker first: a call may be waiting for it. */
  close(): Promise<void>;
}

/** On return the gateway listens, if any server needs it. No process has been started. */
export async function openTools(options: ToolOptions): Promise<RunTools> {
  const catalog = options.manifest.toolServers;
  const native = catalog.filter(({ route }) => route === "native");
  const gated = catalog.filter(({ route }) => route === "gateway");
  // Loaded only when needed: it brings the MCP client.
  const gateway =
    gated.length + options.own.length > 0
      ? await (await import("./gateway.ts")).Gateway.listen(gated, options)
      : undefined;
  return {
    needs: {
      endpoints: [
        ...(gateway ? [gateway.endpoint] : []),
        ...native.flatMap((server) => (server.transport === "stdio" ? [] : endpointOf(server.url))),
      ],
      folders: gateway ? [options.scratch] : [],
      programs: native.filter(({ transport }) => transport === "stdio").flatMap(wordsOf),
    },
    planned: [...native.map(describe), ...(gateway?.describe() ?? [])],
    connect: async () => [...native.map(describe), ...((await gateway?.connect()) ?? [])],
    activate: () => gateway?.grant.activate(),
    revoke: () => gateway?.grant.revoke(),
    close: async () => gateway?.close(),
  };
}

function describe(server: CatalogEntry): ServerDescriptor {
  const { name, transport } = server;
  return transport === "stdio"
    ? { name, transport, command: server.command, args: server.args, env: {} }
    : { name, transport, url: server.url };
}
