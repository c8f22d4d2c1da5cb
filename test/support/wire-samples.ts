// One valid message of each kind that an adapter reads, for properties to damage.

export type Sample = [method: string, params: object];

export interface Dialogue {
  /** By method. */
  replies: Record<string, object>;
  /** What the agent sends after its reply to a method. */
  follows: Record<string, Sample>;
  notifications: Sample[];
  requests: Sample[];
  /** The method that starts a turn, and the notification that ends it if the reply does not. */
  prompt: string;
  ending?: Sample;
}

export const CWD = "/worktree";

const sessionId = "session";
const update = (sessionUpdate: string, fields: object): Sample => [
  "session/update",
  { sessionId, update: { sessionUpdate, ...fields } },
];
const content = { type: "text", text: "words" };
const configOptions = [
  { id: "model", name: "Model", category: "model", currentValue: "a", options: [{ options: [{ value: "a" }] }] },
  { id: "fast", currentValue: true },
];
const efforts = { reasoningEffort: "low", reasoningEfforts: [{ value: "low", label: "Low" }] };
const models = { currentModelId: "a", availableModels: [{ modelId: "a", name: "A", _meta: efforts }] };
const todos = [{ id: "1", content: "step", status: "in_progress" }];
const options = [{ id: "a", label: "A", description: "first" }];
const requestedSchema = {
  properties: {
    question_1: { type: "array", title: "T", default: ["a"], minItems: 1, items: { anyOf: [{ const: "a" }] } },
    question_1_custom: { type: "string", enum: ["a"] },
  },
  required: ["question_1"],
};
const tokens = { inputTokens: 1, outputTokens: 2, totalTokens: 3, cachedReadTokens: 4 };

export const ACP: Dialogue = {
  replies: {
    initialize: {
      protocolVersion: 1,
      agentInfo: { name: "agent", version: "1" },
      agentCapabilities: { loadSession: true, promptCapabilities: { image: true }, mcpCapabilities: { sse: true } },
      _meta: { modelState: models },
    },
    "session/new": { sessionId, configOptions, models, modes: { currentModeId: "m", availableModes: [{ id: "m" }] } },
    "cursor/list_available_models": { models: [{ value: "a", name: "A", configOptions }] },
    "session/prompt": { stopReason: "end_turn", usage: tokens, _meta: { usage: tokens } },
  },
  follows: { "session/new": ["_x.ai/mcp_initialized", {}] },
  notifications: [
    update("agent_message_chunk", { content, messageId: "m" }),
    update("agent_thought_chunk", { content }),
    update("plan_update", { plan: { type: "items", entries: todos } }),
    update("plan_update", { plan: { type: "markdown", content: "- [x] step" } }),
    update("notice", { severity: "error", title: "Rate limit exceeded", description: "Try again in 5m" }),
    update("compaction_update", { status: "failed", error: "no" }),
    update("subagent_update", { sessionId: "child", title: "T" }),
    ["auth/status_update", { state: "authenticated", accounts: [{ email: "pat@example.test" }] }],
    ["quota/status_update", { pools: [{ meters: [{ status: "exceeded", resetsAt: "2030-01-01T00:00:00Z" }] }] }],
    ["_claude/sdkMessage", { message: { attempt: 1, retry_delay_ms: 500, error_status: 429, error: "rate_limit" } }],
    [
      "_x.ai/session_notification",
      { update: { type: "retrying", attempt: 1, reason: "429", error_type: "rate_limited" } },
    ],
    update("tool_call", { toolCallId: "t", title: "T", kind: "edit", locations: [{ path: "a" }], rawInput: { a: 1 } }),
    update("tool_call_update", { toolCallId: "t", rawInput: { a: 1 }, rawOutput: { bytes: [104, 105] } }),
    update("tool_call_update", {
      toolCallId: "t",
      status: "completed",
      _meta: { claudeCode: { toolName: "T" } },
      content: [
        { type: "diff", path: "a", oldText: "1", newText: "2" },
        { type: "content", content },
      ],
    }),
    update("plan", { entries: todos }),
    update("usage_update", { used: 1, size: 2, cost: { amount: 0.5, currency: "USD" } }),
    update("config_option_update", { configOptions }),
    ["$/cancel_request", { requestId: 1 }],
    ["_auth/status_update", { authStatus: { kind: "none" } }],
    ["_x.ai/models/update", models],
    ["cursor/update_todos", { todos }],
    ["cursor/task", { description: "look" }],
  ],
  requests: [
    [
      "session/request_permission",
      {
        sessionId,
        toolCall: { toolCallId: "t", kind: "execute", rawInput: { command: ["ls"], cwd: "/", path: "a", url: "u" } },
        options: [{ optionId: "yes", name: "Yes", kind: "allow_once" }],
      },
    ],
    ["elicitation/create", { mode: "form", sessionId, message: "Which?", requestedSchema }],
    ["_x.ai/ask_user_question", { toolCallId: "t", questions: [{ question: "Which?", multiSelect: true, options }] }],
    ["cursor/ask_question", { title: "T", questions: [{ id: "q", prompt: "Which?", options }] }],
    ["cursor/create_plan", { name: "N", plan: "P", todos, merge: true }],
    ["cursor/generate_image", { filePath: "a" }],
    ["fs/read_text_file", { path: "a" }],
  ],
  prompt: "session/prompt",
};

const threadId = "thread";
const inThread = (method: string, params: object): Sample => [method, { threadId, ...params }];
const asking = { cwd: CWD, approvalPolicy: "untrusted", approvalsReviewer: "user", runtimeWorkspaceRoots: [CWD] };
const command = { type: "commandExecution", id: "c", command: "/bin/sh -c 'ls'", cwd: CWD };
const call = { type: "mcpToolCall", id: "m", server: "s", tool: "t", arguments: { a: 1 } };
const changes = [{ path: "a", kind: { type: "update", move_path: "b" }, diff: "@@" }];
const permissions = { fileSystem: { write: ["/a"] } };

export const CODEX: Dialogue = {
  replies: {
    initialize: { userAgent: "codex/1" },
    "account/read": { account: null, requiresOpenaiAuth: false },
    "config/read": { config: { model: "a", shell_environment_policy: { set: { A: "1" } } } },
    "model/list": { data: [{ model: "a", supportedReasoningEfforts: [{ reasoningEffort: "low" }] }] },
    "thread/start": {
      ...asking,
      thread: { id: threadId },
      model: "a",
      reasoningEffort: "low",
      activePermissionProfile: { id: ":read-only" },
      sandbox: { type: "readOnly" },
    },
  },
  follows: {
    "thread/settings/update": inThread("thread/settings/updated", {
      threadSettings: { ...asking, sandboxPolicy: { type: "externalSandbox" } },
    }),
    "turn/start": inThread("turn/started", { turn: { id: "turn", status: "inProgress" } }),
  },
  notifications: [
    inThread("item/agentMessage/delta", { itemId: "a", delta: "words" }),
    inThread("item/reasoning/textDelta", { itemId: "r", delta: "words" }),
    inThread("item/started", { item: command }),
    inThread("item/commandExecution/outputDelta", { itemId: "c", delta: "out" }),
    inThread("item/completed", { item: { ...command, status: "failed", aggregatedOutput: "output" } }),
    inThread("item/started", { item: { type: "fileChange", id: "f", changes } }),
    inThread("item/started", { item: call }),
    inThread("item/completed", { item: { ...call, id: "n", result: { content: [content] } } }),
    inThread("item/completed", { item: { type: "reasoning", id: "s", summary: ["words"] } }),
    inThread("turn/plan/updated", { plan: [{ step: "step", status: "inProgress" }] }),
    inThread("thread/tokenUsage/updated", { tokenUsage: { total: tokens, last: tokens, modelContextWindow: 9 } }),
    ["thread/tokenUsage/updated", { threadId: "subagent", tokenUsage: { total: tokens, last: tokens } }],
    inThread("thread/goal/updated", { goal: { objective: "win", status: "active" } }),
    inThread("error", { error: { message: "busy", additionalDetails: "429" }, willRetry: true }),
    inThread("warning", { message: "careful" }),
    inThread("something/new", { a: 1 }),
    ["serverRequest/resolved", { requestId: 1 }],
  ],
  requests: [
    inThread("item/commandExecution/requestApproval", {
      itemId: "c",
      command: "ls",
      cwd: CWD,
      additionalPermissions: permissions,
      networkApprovalContext: { host: "shop.invalid" },
    }),
    inThread("item/fileChange/requestApproval", { itemId: "f", reason: "why", grantRoot: "/a" }),
    inThread("item/permissions/requestApproval", { permissions }),
    inThread("item/tool/requestUserInput", { questions: [{ id: "q", question: "Which?", isSecret: true, options }] }),
    inThread("mcpServer/elicitation/request", {
      serverName: "s",
      _meta: { codex_approval_kind: "mcp_tool_call", tool_params: { a: 1 } },
    }),
    inThread("mcpServer/elicitation/request", { message: "Which?", requestedSchema }),
    inThread("something/new", { a: 1 }),
  ],
  prompt: "turn/start",
  ending: inThread("turn/completed", { turn: { id: "turn", status: "completed", error: { message: "none" } } }),
};
