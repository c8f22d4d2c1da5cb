import type { Launcher } from "../model/manifest.ts";
import type { Adapter } from "./adapter.ts";

/** A process speaks one protocol, so it loads one adapter. */
export const ADAPTERS: Record<Launcher["adapter"], () => Promise<{ adapter: Adapter }>> = {
  "acp-stdio": () => import("./acp/connection.ts"),
  "app-server": () => import("./codex/adapter.ts"),
  "http-server": () => import("./opencode/adapter.ts"),
};
