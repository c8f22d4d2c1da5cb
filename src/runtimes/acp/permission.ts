import type { RequestPermissionResponse } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { PermissionOption } from "../../model/request.ts";
import type { AgentAnswer, AgentRequest } from "../adapter.ts";
import { listOf, text } from "../wire.ts";
import { type ToolCalls, toolCallUpdate } from "./tool-calls.ts";

const KINDS = new Map<string | undefined, Pick<PermissionOption, "effect" | "remembered">>([
  ["allow_once", { effect: "allow", remembered: false }],
  ["allow_always", { effect: "allow", remembered: true }],
  ["reject_once", { effect: "reject", remembered: false }],
  ["reject_always", { effect: "reject", remembered: true }],
]);

const permission = z.object({
  sessionId: text,
  toolCall: toolCallUpdate.catch({ toolCallId: "" }),
  options: listOf(z.object({ optionId: z.string(), name: text, kind: text })).catch([]),
});

export function readPermission(params: object, tools: ToolCalls, gated?: boolean): AgentRequest {
  const { sessionId, toolCall, options } = permission.parse(params);
  return {
    kind: "approval",
    gated,
    sessionId: sessionId ?? null,
    toolCallId: toolCall.toolCallId || null,
    ...tools.subjectOf(toolCall),
    options: options.map(({ optionId, name, kind }) => ({
      id: optionId,
      label: name ?? optionId,
      ...(KINDS.get(kind) ?? { effect: "unknown", remembered: false }),
    })),
  };
}

export function permissionReply(answer: AgentAnswer): RequestPermissionResponse {
  return {
    outcome: answer.type === "option" ? { outcome: "selected", optionId: answer.id } : { outcome: "cancelled" },
    // ACP has no field for it.
    ...(answer.why && { _meta: { reason: answer.why } }),
  };
}
