import * as z from "zod";
import type { PermissionOption } from "../../../model/request.ts";
import { usageLimit } from "../../failures.ts";
import { actionOf, planEntry, questionField, questionTitle } from "../../neutral.ts";
import { listOf, maybe, parseReply, text } from "../../wire.ts";
import { readConfigOptions } from "../session-controls.ts";
import type { Extension, ExtensionContext } from "./extension.ts";

const LIST_MODELS = "cursor/list_available_models";

const catalog = z.object({
  models: z
    .array(z.looseObject({ value: z.string(), name: text }))
    .min(1)
    .refine((models) => new Set(models.map(({ value }) => value)).size === models.length),
});

/** With this switch, model and effort are separate config options. The whole catalog is fetched only when asked for. */
export function cursorModelPicker({ call, profile }: ExtensionContext): Extension {
  return {
    clientMeta: { parameterizedModelPicker: true },
    async models(images) {
      return parseReply(profile, LIST_MODELS, catalog, await call(LIST_MODELS, {})).models.map((model) => {
        const effort = readConfigOptions(model)?.find(({ category }) => category === "effort");
        const efforts = effort?.type === "select" ? effort.choices.map(({ value }) => value) : [];
        return { id: model.value, label: model.name ?? model.value, efforts, images };
      });
    },
  };
}

const todo = z.object({ id: z.string(), content: z.string(), status: z.string().catch("pending") });
const question = z.object({
  id: z.string(),
  prompt: z.string(),
  options: listOf(z.object({ id: z.string(), label: z.string() })).catch([]),
  allowMultiple: maybe(z.boolean()),
});
const request = z
  .object({
    toolCallId: text,
    title: text,
    name: text,
    plan: text,
    description: text,
    filePath: text,
    merge: maybe(z.boolean()),
    todos: maybe(listOf(todo)),
    questions: maybe(listOf(question)),
  })
  .catch({});
type Params = z.infer<typeof request>;

const PLAN_OPTIONS: PermissionOption[] = [
  { id: "accepted", label: "Accept the plan", effect: "allow", remembered: false },
  { id: "rejected", label: "Reject the plan", effect: "reject", remembered: false },
];

/** Two of these block the turn until they are answered. The rest are news, which may still come as requests. */
export function cursorRequests({ host, sessionId }: ExtensionContext): Extension {
  const todos = new Map<string, z.infer<typeof todo>>();
  const about = ({ toolCallId }: Params): { sessionId: string; toolCallId: string | null } => ({
    sessionId: sessionId(),
    toolCallId: toolCallId ?? null,
  });

  function showTodos(params: Params): object {
    if (!params.merge) todos.clear();
    for (const item of params.todos ?? []) todos.set(item.id, item);
    const entries = [...todos.values()].filter(({ status }) => status !== "cancelled").map(planEntry);
    host.emit({ kind: "plan.updated", payload: { entries }, raw: params });
    return { outcome: "accepted", todos: [...todos.values()] };
  }

  function notice(text: string, reply: object): object {
    host.emit({ kind: "agent.notice", payload: { text } });
    return reply;
  }

  async function askQuestions(params: Params, withdrawn: AbortSignal): Promise<object> {
    const fields = (params.questions ?? []).map(({ id, prompt, options, allowMultiple }) =>
      questionField({
        name: id,
        label: prompt,
        choices: options.map(({ id: value, label }) => ({ value, label })),
        multiple: allowMultiple,
        open: false,
      }),
    );
    const answer = await host.ask(
      { kind: "question", title: params.title ?? questionTitle(fields), fields, ...about(params) },
      withdrawn,
    );
    if (answer.type !== "values") return { outcome: answer.type === "declined" ? "skipped" : "cancelled" };
    const answers = Object.entries(answer.values).map(([questionId, value]) => ({
      questionId,
      selectedOptionIds: [value].flat(),
    }));
    return { outcome: "answered", answers };
  }

  async function proposePlan(params: Params, withdrawn: AbortSignal): Promise<object> {
    showTodos(params);
    const action = actionOf({ toolKind: "think", input: params.plan ?? null });
    const title = `Go ahead with the plan${params.name ? `: ${params.name}` : ""}`;
    const answer = await host.ask(
      { kind: "approval", title, action, options: PLAN_OPTIONS, ...about(params) },
      withdrawn,
    );
    return { outcome: answer.type === "option" ? answer.id : "cancelled" };
  }

  const news = new Map<string, (params: Params) => object>([
    ["cursor/update_todos", showTodos],
    ["cursor/task", ({ description }) => notice(`Ran a subagent: ${description}`, { outcome: "completed" })],
    [
      "cursor/generate_image",
      ({ filePath }) => notice(`Made an image: ${filePath}`, { outcome: "generated", filePath }),
    ],
  ]);
  const blocking = new Map([
    ["cursor/ask_question", askQuestions],
    ["cursor/create_plan", proposePlan],
  ]);
  return {
    notification: (method, params) => news.get(method)?.(request.parse(params)) !== undefined,
    request(method, params, withdrawn) {
      const handle = blocking.get(method) ?? news.get(method);
      return handle && Promise.resolve(handle(request.parse(params), withdrawn)).then((outcome) => ({ outcome }));
    },
  };
}

const PLAN_LIMIT = "Upgrade your plan to continue";

/** An account that is out of credit gets this sentence as its whole final message, in a turn that ends normally. */
export function cursorPlanLimit({ profile }: ExtensionContext): Extension {
  let finalMessage = "";
  return {
    observe(entry) {
      if (entry.kind === "tool.started") finalMessage = "";
      if (entry.kind === "message.delta" && finalMessage.length <= 2 * PLAN_LIMIT.length)
        finalMessage += entry.payload.text;
    },
    turnEnded() {
      if (finalMessage.trim() === PLAN_LIMIT) throw usageLimit(profile, { text: PLAN_LIMIT });
    },
  };
}

/** Both the title and the input of Cursor's tool call name the server and the tool. Its request names neither. */
export function cursorToolIdentity(): Extension {
  return {
    toolIdentity: ({ title, rawInput }, server, tool) =>
      title === `${server}: ${tool}` && rawInput?.providerIdentifier === server && rawInput.toolName === tool,
  };
}
