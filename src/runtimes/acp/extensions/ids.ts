/** A profile names the extensions that it uses. A change to what one sends or expects is a new version. */
export type ExtensionId =
  | "belay/embedded-files@v1"
  | "claude-agent-acp/sign-in@v2"
  | "claude-agent-acp/tool-identity@v2"
  | "claude-agent-acp/session@v2"
  | "codex-acp/sign-in@v1"
  | "codex-acp/failures@v1"
  | "grok-acp/session-models@v1"
  | "grok-acp/questions@v1"
  | "grok-acp/images@v1"
  | "grok-acp/tool-servers@v1"
  | "grok-acp/telemetry@v1"
  | "cursor-agent-acp/model-picker@v1"
  | "cursor-agent-acp/requests@v1"
  | "cursor-agent-acp/plan-limit@v1"
  | "cursor-agent-acp/tool-identity@v1";
