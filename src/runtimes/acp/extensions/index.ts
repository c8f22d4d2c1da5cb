import { claudeSession, claudeSignIn, claudeToolIdentity } from "./claude.ts";
import { codexFailures, codexSignIn } from "./codex.ts";
import { copilotEvents } from "./copilot.ts";
import { cursorModelPicker, cursorPlanLimit, cursorRequests, cursorToolIdentity } from "./cursor.ts";
import type { Extension, ExtensionContext } from "./extension.ts";
import { grokImages, grokModels, grokQuestions, grokTelemetry, grokToolServers } from "./grok.ts";
import type { ExtensionId } from "./ids.ts";
import { qwenQuestions, qwenToolIdentity, qwenTurns } from "./qwen.ts";

export const EXTENSIONS: Record<ExtensionId, (context: ExtensionContext) => Extension> = {
  "belay/embedded-files@v1": () => ({ embedsFiles: true }),
  "claude-agent-acp/sign-in@v2": claudeSignIn,
  "claude-agent-acp/tool-identity@v2": claudeToolIdentity,
  "claude-agent-acp/session@v2": claudeSession,
  "codex-acp/sign-in@v1": codexSignIn,
  "codex-acp/failures@v1": codexFailures,
  "copilot/events@v1": copilotEvents,
  "qwen/commands@v1": () => ({ commandDropsText: true }),
  "qwen/questions@v1": qwenQuestions,
  "qwen/turns@v1": qwenTurns,
  "qwen/tool-identity@v1": qwenToolIdentity,
  "grok-acp/session-models@v1": grokModels,
  "grok-acp/questions@v1": grokQuestions,
  "grok-acp/images@v1": grokImages,
  "grok-acp/tool-servers@v1": grokToolServers,
  "grok-acp/telemetry@v1": grokTelemetry,
  "cursor-agent-acp/model-picker@v1": cursorModelPicker,
  "cursor-agent-acp/requests@v1": cursorRequests,
  "cursor-agent-acp/plan-limit@v1": cursorPlanLimit,
  "cursor-agent-acp/tool-identity@v1": cursorToolIdentity,
};
