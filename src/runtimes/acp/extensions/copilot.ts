import * as z from "zod";
import { failureOf, faultNotice, retryNotice } from "../../failures.ts";
import { type Fault, readFault } from "../../fault.ts";
import { notice } from "../../neutral.ts";
import { maybe, quantity, text } from "../../wire.ts";
import type { Extension, ExtensionContext } from "./extension.ts";

const NAMESPACE = "github.com/copilot";

/** The events that it repeats as a chunk of its answer, each with the word that it puts first. */
const REPEATED = new Map([
  ["session.info", "Info"],
  ["session.warning", "Warning"],
  ["session.error", "Error"],
]);

const sessionEvent = z.object({
  type: z.string(),
  agentId: text,
  data: z.object({
    message: text,
    infoType: text,
    errorType: text,
    errorMessage: text,
    statusCode: maybe(quantity),
    inputTokens: quantity.catch(0),
    outputTokens: quantity.catch(0),
    toolCallId: text,
    mcpServerName: text,
    mcpToolName: text,
  }),
});

/**
 * Over plain ACP, its notices and errors look like the model's words, every turn ends with `end_turn`, and its count of
 * tokens includes earlier prompts. Its own events tell these apart.
 */
export function copilotEvents({ host, profile }: ExtensionContext): Extension {
  const tokens = { input: 0, output: 0 };
  const serverCalls = new Map<string, { server: string; tool: string }>();
  const repeats = new Set<string>();
  let lastFailure = readFault("");
  let failure: Fault | undefined;
  let wasCancelled = false;

  function onEvent({ type, agentId, data }: z.infer<typeof sessionEvent>): void {
    const { message = "", statusCode, toolCallId, mcpServerName, mcpToolName } = data;
    if (REPEATED.has(type)) repeats.add(`${REPEATED.get(type)}: ${message}`);
    switch (type) {
      case "session.info":
        if (data.infoType === "cancellation") wasCancelled = true;
        // The tool call shows a new file, and Belay reports each retry with its cause.
        else if (!["file_created", "model_retry"].includes(data.infoType ?? "")) host.emit(notice(message));
        break;
      case "session.warning":
        host.emit(notice(message));
        break;
      case "session.error": {
        const fault = readFault({ message, statusCode, type: `${data.errorType ?? ""} error` });
        // A subagent's error fails only its step.
        if (agentId) host.emit(faultNotice(message, fault));
        else failure = fault;
        break;
      }
      case "model.call_failure":
        lastFailure = readFault({ message: data.errorMessage, statusCode });
        break;
      case "assistant.turn_retry":
        host.emit(retryNotice(undefined, lastFailure));
        break;
      case "assistant.usage":
        // The model has answered, so whatever came before did not end the turn.
        failure = undefined;
        wasCancelled = false;
        tokens.input += data.inputTokens;
        tokens.output += data.outputTokens;
        host.emit({ kind: "usage.updated", payload: { tokens: { ...tokens } } });
        break;
      case "tool.execution_start":
        if (toolCallId && mcpServerName && mcpToolName)
          serverCalls.set(toolCallId, { server: mcpServerName, tool: mcpToolName });
    }
  }

  const events = [...REPEATED.keys(), "model.call_failure", "assistant.turn_retry", "assistant.usage"];
  return {
    clientMeta: { [NAMESPACE]: { events: [...events, "tool.execution_start"] } },
    notification(method, params) {
      if (method !== `${NAMESPACE}/sessionEvent`) return false;
      const event = sessionEvent.safeParse(params).data;
      if (event) onEvent(event);
      return true;
    },
    omits: ({ kind, payload }) =>
      (kind === "message.delta" && repeats.delete(payload.text)) ||
      (kind === "usage.updated" && Boolean(payload.tokens)),
    guessesKinds: true,
    // A model can choose the title of a call, but not what the event says of it.
    toolIdentity({ toolCallId }, server, tool) {
      const call = serverCalls.get(toolCallId);
      return call?.server === server && call.tool === tool;
    },
    turnEnded() {
      if (failure) throw failureOf(profile, "the prompt", failure);
    },
    wasCutShort: () => wasCancelled,
  };
}
