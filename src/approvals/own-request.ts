import type { AgentRequest } from "../runtimes/adapter.ts";

export const YES = "yes";

/** A question of Belay's own, in the form of an agent's request. */
export function yesOrNo(
  subject: { title: string; plan?: string; prompt?: string },
  yes: string,
  no: string,
): AgentRequest {
  return {
    ...subject,
    kind: "approval",
    sessionId: null,
    toolCallId: null,
    action: { toolKind: "switch_mode", command: null, cwd: null, paths: [], urls: [], diffs: [], input: null },
    options: [
      { id: YES, label: yes, effect: "allow", remembered: false },
      { id: "no", label: no, effect: "reject", remembered: false },
    ],
  };
}
