import * as z from "zod";
import type { Control } from "../../../model/control.ts";
import { isObject } from "../../../model/json.ts";
import { Deferred } from "../../../process/time.ts";
import { retryNotice } from "../../failures.ts";
import { readFault } from "../../fault.ts";
import { INVALID_PARAMS, RpcError } from "../../json-rpc.ts";
import { listOf, maybe, quantity, text } from "../../wire.ts";
import type { Extension, ExtensionContext } from "./extension.ts";
import { questions, requestFor } from "./questions.ts";

const EFFORT = "reasoningEffort";

const efforts = z.object({
  reasoningEffort: text,
  reasoningEfforts: listOf(z.object({ value: z.string(), label: text })).catch([]),
});
const modelState = z
  .object({
    currentModelId: z.string(),
    availableModels: z.array(z.object({ modelId: z.string(), name: text, _meta: maybe(efforts) })),
  })
  .refine(({ currentModelId, availableModels }) => {
    const ids = new Set(availableModels.map(({ modelId }) => modelId));
    return ids.size === availableModels.length && ids.has(currentModelId);
  });
const initializeReply = z.object({ _meta: z.object({ modelState }) });
const sessionReply = z.object({ models: modelState });

/** The catalog comes with the handshake and with each session, and a notification replaces it. */
export function grokModels({ call, sessionId }: ExtensionContext): Extension {
  let state: z.infer<typeof modelState> | undefined;
  /** Set when the session has no config option for effort, which then travels with the model. */
  let selected: z.infer<typeof modelState>["availableModels"][number] | undefined;
  return {
    handshake(_, reply) {
      // A replacement can arrive beside the reply, and is the newer of the two.
      state ??= initializeReply.safeParse(reply).data?._meta.modelState;
    },
    sessionOpened(reply) {
      state = sessionReply.safeParse(reply).data?.models ?? state;
    },
    notification(method, params) {
      if (method !== "_x.ai/models/update") return false;
      state = modelState.safeParse(params).data ?? state;
      return true;
    },
    models: async (images) =>
      (state?.availableModels ?? []).map(({ modelId, name, _meta }) => ({
        id: modelId,
        label: name ?? modelId,
        efforts: _meta?.reasoningEfforts.map(({ value }) => value) ?? [],
        images,
      })),
    controls(standard) {
      const catalog = state?.availableModels;
      if (!catalog) return standard;
      const choices = catalog.map(({ modelId, name }) => ({ value: modelId, label: name ?? modelId }));
      const controls = standard.map((control) => (control.category === "model" ? { ...control, choices } : control));
      const model = standard.find(({ category }) => category === "model")?.value;
      selected = standard.some(({ category }) => category === "effort")
        ? undefined
        : catalog.find(({ modelId }) => modelId === model);
      const offered =
        selected?._meta?.reasoningEfforts.map(({ value, label }) => ({ value, label: label ?? value })) ?? [];
      const value = selected?._meta?.reasoningEffort ?? null;
      const effort: Control = {
        id: EFFORT,
        label: "Effort",
        category: "effort",
        type: "select",
        value,
        choices: offered,
      };
      return offered.length > 0 ? [...controls, effort] : controls;
    },
    setControl(id, value) {
      if (id !== EFFORT || !selected?._meta) return undefined;
      const { modelId, _meta } = selected;
      return call("session/set_model", { sessionId: sessionId(), modelId, _meta: { reasoningEffort: value } }).then(
        () => {
          _meta.reasoningEffort = String(value);
        },
      );
    },
  };
}

const questionRequest = z.object({ toolCallId: text, questions });

/** Grok asks its questions through a request of its own, and not through a form. */
export function grokQuestions({ host, sessionId }: ExtensionContext): Extension {
  async function ask(params: unknown, withdrawn: AbortSignal): Promise<object> {
    const { data } = questionRequest.safeParse(params);
    if (!data) throw new RpcError(INVALID_PARAMS, "No questions");
    const request = requestFor(data.questions, sessionId(), data.toolCallId);
    const answer = await host.ask(request, withdrawn);
    if (answer.type !== "values") return { outcome: "cancelled" };
    const answers = request.fields.map(({ name, label }) => [label, [answer.values[name] ?? []].flat()]);
    return { outcome: "accepted", answers: Object.fromEntries(answers) };
  }
  return {
    request: (method, params, withdrawn) => (method === "_x.ai/ask_user_question" ? ask(params, withdrawn) : undefined),
  };
}

/** Grok says that it takes no images, and delivers them to the model all the same. */
export function grokImages(): Extension {
  return {
    handshake({ operations, drift }) {
      if (operations.images === "supported") return;
      operations.images = "supported";
      drift.push("It says that it takes no images, but it passes them to the model, so Belay sends them.");
    },
  };
}

const promptReply = z.object({
  _meta: z.object({ usage: z.object({ inputTokens: quantity, outputTokens: quantity }) }),
});

const retry = z.object({
  update: z.object({ type: z.literal("retrying"), attempt: quantity, reason: text, error_type: text }),
});

/** Usage comes with the prompt's reply. Its many notifications name the host and the account, so only retries are kept. */
export function grokTelemetry({ host }: ExtensionContext): Extension {
  return {
    notification(method, params) {
      const update = method === "_x.ai/session_notification" ? retry.safeParse(params).data?.update : undefined;
      if (update) host.emit(retryNotice(update.attempt, readFault({ reason: update.reason, type: update.error_type })));
      return method.startsWith("_x.ai/");
    },
    turnEnded(reply) {
      const usage = promptReply.safeParse(reply).data?._meta.usage;
      if (usage)
        host.emit({
          kind: "usage.updated",
          payload: { tokens: { input: usage.inputTokens, output: usage.outputTokens } },
        });
    },
  };
}

/** Grok connects its MCP servers after the session opens, and calls their tools through one of its own. */
export function grokToolServers(): Extension {
  const connected = new Deferred<void>();
  return {
    toolServersReady: connected.promise,
    handshake({ capabilities: { mcpCapabilities }, drift }) {
      if (!isObject(mcpCapabilities) || !mcpCapabilities.sse) return;
      mcpCapabilities.sse = false;
      drift.push("It says that it takes SSE tool servers, but cannot connect to them, so they go through the gateway.");
    },
    notification(method) {
      if (method === "_x.ai/mcp_initialized") connected.resolve();
      return method === "_x.ai/mcp_initialized";
    },
    toolIdentity: ({ title, rawInput }, server, tool) =>
      title === `${server}__${tool}` && rawInput?.tool_name === title,
  };
}
