import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import { Deferred, within } from "../../../process/time.ts";
import { retryNotice } from "../../failures.ts";
import { readFault } from "../../fault.ts";
import { modelName } from "../../tool-servers.ts";
import { maybe, quantity, text } from "../../wire.ts";
import { projectOptions } from "../profiles/claude-settings.ts";
import type { Extension, ExtensionContext } from "./extension.ts";

/** A little longer than Claude gives its own check. Silence means that it cannot tell. */
const ANNOUNCEMENT_MS = 6000;

const signedOut = z.object({ authStatus: z.object({ kind: z.literal("none") }) });
const injected = z.object({ outcome: z.literal("injected") });
const toolMeta = z.object({ claudeCode: z.object({ toolName: z.string() }) });
const retry = z.object({
  message: z.object({ attempt: quantity, retry_delay_ms: maybe(quantity), error_status: maybe(quantity), error: text }),
});

/** Claude opens a session even when nobody is signed in. Releases without `auth/status` tell in a notification. */
export function claudeSignIn({ env }: ExtensionContext): Extension {
  const announced = new Deferred<unknown>();
  return {
    // With only a bearer token Claude may report nobody, and yet it works.
    isSignedIn: Boolean(env.ANTHROPIC_AUTH_TOKEN),
    accountUpdated: announced.resolve,
    announcedSignIn: async () => !signedOut.safeParse(await within(ANNOUNCEMENT_MS, announced.promise)).success,
  };
}

/** A model can choose the title of a command, but not the tool's name in `_meta`. */
export function claudeToolIdentity(): Extension {
  return {
    toolIdentity({ title, _meta }, server, tool) {
      const name = `mcp__${server}__${modelName(tool)}`;
      const titles = [name, `${server}: ${modelName(tool)}`];
      return titles.includes(title ?? "") && toolMeta.safeParse(_meta).data?.claudeCode.toolName === name;
    },
  };
}

/** Claude's own options for a session. */
export function claudeSession(context: ExtensionContext): Extension {
  const { readOnly, host, call, sessionId, env, repository, scratch } = context;
  // In plan mode a model, and not the client, decides on a command, and refusing to leave the mode ends the turn.
  const editing = ["Write", "Edit", "NotebookEdit", "Bash", "ExitPlanMode", "AskUserQuestion"];
  const project = repository ? projectOptions(env, repository, scratch) : undefined;
  const disallowedTools = [...(project?.disallowedTools ?? []), ...(readOnly ? editing : [])];
  // It retries a model call for minutes, and says so only to a client that asks.
  const emitRawSDKMessages = [{ type: "system", subtype: "api_retry" }];
  return {
    commandGoesLast: true,
    sessionMeta: { claudeCode: { emitRawSDKMessages, options: { ...project, disallowedTools } } },
    async explainRejection(reason) {
      // After the answer: while a request is open, Claude keeps such a message until the end of its turn.
      await nextTurn();
      const _meta = { steering: { idleBehavior: "promptRequired" } };
      const request = { sessionId: sessionId(), prompt: [{ type: "text", text: reason }], _meta };
      return injected.safeParse(await call("_session/steering", request)).success;
    },
    notification(method, params) {
      if (method !== "_claude/sdkMessage") return false;
      const { message } = retry.safeParse(params).data ?? {};
      if (!message) return true;
      const { attempt, error_status: status, error = "", retry_delay_ms: retryDelayMs } = message;
      const words = status ? `HTTP ${status}, ${error.replaceAll("_", " ")}` : "no response";
      host.emit(retryNotice(attempt, { ...readFault({ status, retryDelayMs }), text: words }));
      return true;
    },
  };
}
