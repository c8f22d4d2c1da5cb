import type { GatewayPayloads, ToolServer } from "../model/tool-server.ts";
import type { ToolResult } from "./results.ts";

export type CallEnding = Pick<GatewayPayloads["gateway.finished"], "status" | "reason"> & { result: ToolResult };

/** What stands behind the gateway: a user's server, or a tool of Belay's own. All that it returns is redacted. */
export interface ToolSource {
  readonly server: Pick<ToolServer, "name" | "deny" | "ask">;
  /** What the agent may see, fixed once connected. */
  readonly tools: { name: string }[];
  readonly instructions: string | undefined;
  /** Why it can take no more calls, or null. */
  readonly lost: string | null;
  connect(): Promise<void>;
  call(name: string, input: Record<string, unknown>, cancelled: AbortSignal): Promise<CallEnding>;
  close(): Promise<void>;
}
