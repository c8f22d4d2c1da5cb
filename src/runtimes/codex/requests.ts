import * as z from "zod";
import type { Action, PermissionOption } from "../../model/request.ts";
import { readElicitation } from "../acp/elicitation.ts";
import type { AgentAnswer, AgentRequest } from "../adapter.ts";
import { actionOf, questionField, questionTitle } from "../neutral.ts";
import { anyObject, listOf, maybe, text } from "../wire.ts";
import { commandTitle } from "./items.ts";
import type { Transcript } from "./transcript.ts";

// The ids are Codex's decisions. Those that would write a rule into the user's settings are not offered.
const ALLOW: PermissionOption = { id: "accept", label: "Allow once", effect: "allow", remembered: false };
const REMEMBER: PermissionOption = {
  id: "acceptForSession",
  label: "Allow for this run",
  effect: "allow",
  remembered: true,
};
const REJECT: PermissionOption = { id: "decline", label: "Reject", effect: "reject", remembered: false };

const question = z.object({
  id: z.string(),
  question: z.string(),
  isOther: maybe(z.boolean()),
  isSecret: maybe(z.boolean()),
  options: listOf(z.object({ label: z.string(), description: text })).catch([]),
});

const serverRequest = z.object({
  threadId: text,
  itemId: text,
  reason: text,
  command: text,
  cwd: text,
  grantRoot: text,
  message: text,
  networkApprovalContext: maybe(z.object({ host: z.string() })),
  additionalPermissions: maybe(anyObject),
  permissions: maybe(anyObject),
  questions: listOf(question).catch([]),
  _meta: maybe(z.object({ codex_approval_kind: text, tool_params: z.unknown().optional() })),
});

export interface Exchange {
  request: AgentRequest;
  reply(answer: AgentAnswer): object;
}

/** Undefined for a request that Belay cannot put to a person. */
export function readRequest(method: string, params: object, transcript: Transcript): Exchange | undefined {
  const { threadId, itemId, reason, command, cwd, questions, ...rest } = serverRequest.parse(params);
  const about = { sessionId: threadId ?? null, toolCallId: itemId ?? null };
  const approval = (title: string, action: Partial<Action>, options: PermissionOption[]): AgentRequest => ({
    ...about,
    kind: "approval",
    title,
    action: actionOf(action),
    options,
  });
  // What cannot be shown to policy or to a person can only be rejected.
  const optionsIf = (known: unknown): PermissionOption[] => (known ? [ALLOW, REMEMBER, REJECT] : [REJECT]);

  switch (method) {
    case "item/commandExecution/requestApproval": {
      const host = rest.networkApprovalContext?.host;
      const title = host ? `Connect to ${host}` : commandTitle(command ?? "Run a command");
      const input = { command, cwd, reason, permissions: rest.additionalPermissions };
      const reach = { command: command ?? null, cwd: cwd ?? null, urls: host ? [`https://${host}`] : [] };
      const action = { ...reach, paths: pathsIn(rest.additionalPermissions), input };
      return {
        request: approval(title, { ...action, toolKind: command ? "execute" : "fetch" }, optionsIf(command ?? host)),
        reply: (answer) => ({ decision: decisionOf(answer) }),
      };
    }
    case "item/fileChange/requestApproval": {
      // The request names no file: the item that was announced before it does.
      const { title = "Edit files", toolKind = "edit", paths = [], diffs = [] } = transcript.tool(itemId ?? "") ?? {};
      const action = { toolKind, diffs, paths: paths.concat(rest.grantRoot ?? []), input: reason ? { reason } : null };
      return {
        request: approval(title, action, optionsIf(paths.length > 0)),
        reply: (answer) => ({ decision: decisionOf(answer) }),
      };
    }
    case "item/permissions/requestApproval": {
      const action = { cwd: cwd ?? null, paths: pathsIn(rest.permissions), input: { reason, ...rest.permissions } };
      return {
        // A grant lasts for the turn, so there is no allowing it once.
        request: approval("Widen Codex's sandbox", action, [REMEMBER, REJECT]),
        reply: (answer) => ({ permissions: decisionOf(answer) === REMEMBER.id ? rest.permissions : {}, scope: "turn" }),
      };
    }
    case "item/tool/requestUserInput": {
      const fields = questions.map(({ id, question, options, isOther, isSecret }) => ({
        ...questionField({ name: id, label: question, choices: options, open: isOther || options.length === 0 }),
        secret: isSecret,
      }));
      return {
        request: { ...about, kind: "question", title: questionTitle(fields), fields },
        reply(answer) {
          const given = Object.entries(answer.type === "values" ? answer.values : {});
          return { answers: Object.fromEntries(given.map(([id, value]) => [id, { answers: [value].flat() }])) };
        },
      };
    }
    case "mcpServer/elicitation/request":
      // Codex asks leave to call an MCP tool with an empty form.
      if (rest._meta?.codex_approval_kind === "mcp_tool_call") {
        return {
          request: approval(rest.message ?? "Call an MCP tool", { input: rest._meta.tool_params ?? null }, [
            ALLOW,
            REJECT,
          ]),
          reply: (answer) => ({ action: decisionOf(answer), content: {} }),
        };
      }
      return readElicitation({ ...params, sessionId: threadId });
    default:
      return undefined;
  }
}

function decisionOf(answer: AgentAnswer): string {
  return answer.type === "option" ? answer.id : answer.type === "declined" ? REJECT.id : "cancel";
}

/** Permissions name their paths in several shapes, all of them absolute. */
function pathsIn(value: unknown): string[] {
  if (typeof value === "string") return value.startsWith("/") ? [value] : [];
  return typeof value === "object" && value ? Object.values(value).flatMap(pathsIn) : [];
}
