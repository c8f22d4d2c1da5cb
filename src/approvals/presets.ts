import type { ApprovalSubject, FormSubject, PermissionOption, Resolution, ToolKind } from "../model/request.ts";
import { type ApprovalPreset, allowsUnasked } from "../model/task.ts";

type Classes = Pick<ApprovalSubject, "actionClass" | "risk">;

export const CLASSES: Record<ToolKind, Classes> = {
  read: { actionClass: "filesystem", risk: "low" },
  search: { actionClass: "filesystem", risk: "low" },
  edit: { actionClass: "filesystem", risk: "medium" },
  move: { actionClass: "filesystem", risk: "medium" },
  delete: { actionClass: "filesystem", risk: "high" },
  execute: { actionClass: "shell", risk: "high" },
  fetch: { actionClass: "network", risk: "high" },
  think: { actionClass: "tool", risk: "low" },
  switch_mode: { actionClass: "tool", risk: "medium" },
  other: { actionClass: "tool", risk: "medium" },
};

/** The excuse for a call on which the gateway opens a request of its own. */
export const GATED = "the gateway decides on this call";

/** Options differ in order and id between agents, so they are chosen by what they do. */
export function oneTimeOption(options: PermissionOption[], effect: "allow" | "reject"): number | undefined {
  const position = options.findIndex((option) => option.effect === effect && !option.remembered);
  return position < 0 ? undefined : position;
}

/**
 * What the preset decides, or null if a person must. Policy has had its say in `objection`.
 * `excuse` is why nobody need be asked, such as that the gateway will decide on the call itself.
 */
export function decideByPreset(
  preset: ApprovalPreset,
  subject: ApprovalSubject | FormSubject,
  excuse?: string,
): Resolution | null {
  const option = subject.kind === "approval" ? oneTimeOption(subject.options, "reject") : undefined;
  if (preset === "deny") return { status: "rejected", by: "preset", reason: "approvals are set to deny", option };
  if (subject.kind !== "approval") return null;

  const allow = oneTimeOption(subject.options, "allow");
  if (excuse && allow !== undefined) return { status: "approved", by: "belay", reason: excuse, option: allow };
  if (preset === "ask" || (preset === "auto" && subject.leaves)) return null;
  const objection =
    subject.objection ?? (allow === undefined ? "the agent offered no way to allow it just once" : null);
  if (objection) return preset === "all" ? { status: "rejected", by: "policy", reason: objection, option } : null;
  return allowsUnasked(preset) || isEdit(subject) ? { status: "approved", by: "preset", option: allow } : null;
}

/** An edit that names no path cannot be shown to stay in the worktree. */
function isEdit({ action }: ApprovalSubject): boolean {
  return ["edit", "move", "delete"].includes(action.toolKind) && action.paths.length > 0 && action.command === null;
}
