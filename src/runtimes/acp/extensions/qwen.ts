import * as z from "zod";
import { modelName } from "../../tool-servers.ts";
import { quantity, text } from "../../wire.ts";
import type { Extension, ExtensionContext } from "./extension.ts";
import { questions, requestFor } from "./questions.ts";

const questionRequest = z.object({
  toolCall: z.object({
    toolCallId: text,
    _meta: z.object({ toolName: z.literal("ask_user_question"), qwenQuestions: questions }),
  }),
});

/** It asks its questions as a request for permission, and reads the answers from the reply, by position. */
export function qwenQuestions({ host, sessionId }: ExtensionContext): Extension {
  async function ask({ toolCall }: z.infer<typeof questionRequest>, withdrawn: AbortSignal): Promise<object> {
    const request = requestFor(toolCall._meta.qwenQuestions, sessionId(), toolCall.toolCallId);
    const answer = await host.ask(request, withdrawn);
    if (answer.type === "cancelled") return { outcome: { outcome: "cancelled" } };
    // Its own option to decline would end the turn. With no answers, the model is told that there are none.
    const given = answer.type === "values" ? request.fields.map(({ name }) => [answer.values[name] ?? []].flat()) : [];
    const answers = Object.fromEntries(given.map((values, index) => [index, values.join(", ")]));
    return { outcome: { outcome: "selected", optionId: "proceed_once" }, answers };
  }
  return {
    request(method, params, withdrawn) {
      const request = method === "session/request_permission" ? questionRequest.safeParse(params).data : undefined;
      return request && ask(request, withdrawn);
    },
  };
}

const modelCall = z.object({
  _meta: z.object({ usage: z.object({ inputTokens: quantity, outputTokens: quantity }) }),
});

/** Each model call ends in an empty chunk with its tokens. A turn that a rejection ends still says `end_turn`. */
export function qwenTurns({ host }: ExtensionContext): Extension {
  const tokens = { input: 0, output: 0 };
  let failedUnanswered = false;
  return {
    observe({ kind, payload, raw }) {
      if (kind === "tool.finished" && payload.status === "failed") failedUnanswered = true;
      const usage = kind === "message.delta" ? modelCall.safeParse(raw).data?._meta.usage : undefined;
      if (kind === "message.delta") failedUnanswered = false;
      if (!usage) return;
      tokens.input += usage.inputTokens;
      tokens.output += usage.outputTokens;
      host.emit({ kind: "usage.updated", payload: { tokens: { ...tokens } } });
    },
    omits: ({ kind, payload }) => kind === "message.delta" && payload.text === "",
    wasCutShort: () => failedUnanswered,
    // Titles, suggested prompts and changes of mode that Belay made, all for its own screens.
    notification: (method) => method.startsWith("qwen/notify/"),
    // After each tool it asks whether the person has typed more.
    request: (method) =>
      method === "craft/drainMidTurnQueue" ? Promise.resolve({ messages: [], hasQueuedPrompt: false }) : undefined,
  };
}

/** A model can choose the title of a call, but not the names in `_meta`. */
export function qwenToolIdentity(): Extension {
  return {
    toolIdentity: ({ _meta }, server, tool) =>
      _meta?.serverId === server && _meta.toolName === `mcp__${server}__${modelName(tool)}`,
  };
}
