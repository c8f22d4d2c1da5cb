import type { LaunchContext } from "../adapter.ts";
import type { ServerDescriptor } from "../tool-servers.ts";
import type { Server } from "./server.ts";
import type { GuardedShell } from "./shell.ts";

/** What every part of one connection works with. */
export interface Context extends LaunchContext {
  server: Server;
  shell: GuardedShell;
  /** Known once the session is open. */
  toolServers?: ServerDescriptor[];
}
