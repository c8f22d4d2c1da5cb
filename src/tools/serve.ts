import type { Socket } from "node:net";
import { LATEST_PROTOCOL_VERSION, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { VERSION } from "../model/version.ts";
import { INVALID_PARAMS, JsonRpcPeer, METHOD_NOT_FOUND, RpcError } from "../runtimes/json-rpc.ts";
import { anyObject } from "../runtimes/wire.ts";
import type { Calls } from "./calls.ts";
import type { ToolSource } from "./source.ts";

const initialization = z.object({ protocolVersion: z.enum(SUPPORTED_PROTOCOL_VERSIONS) });
const toolCall = z.object({ name: z.string().max(256), arguments: anyObject.nullish() });
const cancellation = z.object({ requestId: z.union([z.string(), z.number()]) });

/** The server side of MCP for one connection. It offers tools only, and passes on no other request. */
export function serveAgent(socket: Socket, upstream: ToolSource, calls: Calls): void {
  const gone = new AbortController();

  async function request(method: string, params: unknown, withdrawn: AbortSignal): Promise<unknown> {
    switch (method) {
      case "initialize":
        return {
          protocolVersion: initialization.safeParse(params).data?.protocolVersion ?? LATEST_PROTOCOL_VERSION,
          capabilities: { tools: {} },
          serverInfo: { name: upstream.server.name, version: VERSION },
          instructions: upstream.instructions,
        };
      case "ping":
        return {};
      case "tools/list":
        return { tools: upstream.tools };
      case "tools/call": {
        const call = toolCall.safeParse(params).data;
        if (!call) throw new RpcError(INVALID_PARAMS, "A call needs a tool's name, and its arguments as an object");
        const signal = AbortSignal.any([withdrawn, gone.signal]);
        return calls.serve({ upstream, tool: call.name, input: call.arguments ?? {}, withdrawn: signal });
      }
      default:
        throw new RpcError(METHOD_NOT_FOUND, "Method not found");
    }
  }

  const peer: JsonRpcPeer = new JsonRpcPeer(
    { stdin: socket, stdout: socket },
    {
      request,
      notification(method, params) {
        const cancelled = method === "notifications/cancelled" && cancellation.safeParse(params).data;
        if (cancelled) peer.withdraw(cancelled.requestId);
      },
      noise() {},
      // Replies would pile up here for an agent that asks and never reads.
      ready: async () =>
        socket.writableNeedDrain ? new Promise((resolve) => socket.once("drain", resolve)) : undefined,
    },
  );
  socket.once("close", () => gone.abort());
}
