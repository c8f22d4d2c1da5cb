// An approval as a permission request, and the editor's choice as a decision.

import { resolve } from "node:path";
import type { PermissionOption, ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import { oneTimeOption } from "../approvals/presets.ts";
import type { Action, ApprovalSubject, Decision, PermissionOption as Offered, Request } from "../model/request.ts";
import { agentLine, capitalized, safeLine } from "../model/wording.ts";
import { diffContent, markdown, ownTitle, verbatim } from "./cards.ts";
import { selection } from "./params.ts";

interface Choice extends Pick<PermissionOption, "name" | "kind"> {
  decision: Decision;
}

/** What the person must see in order to decide. */
export function describeApproval(request: Request & ApprovalSubject, worktree: string): Omit<ToolCall, "toolCallId"> {
  const { title, action } = request;
  return {
    title: isOwn(request) ? ownTitle(title) : agentLine(title),
    kind: action.toolKind,
    status: "pending",
    locations: action.paths.map((path) => ({ path: resolve(worktree, path) })),
    rawInput: action.input ?? undefined,
    content: contentOf(request, worktree),
  };
}

/** Whether Belay asks, and not the agent. */
function isOwn({ host, plan, prompt }: ApprovalSubject): boolean {
  return Boolean(host || plan || prompt);
}

function contentOf(request: ApprovalSubject, worktree: string): ToolCallContent[] {
  const { action, objection, leaves, plan, prompt } = request;
  // Markdown could hide some of a stranger's words from the person who is to pass them on.
  if (prompt) return verbatim(prompt);
  if (plan) return [...markdown("The agent's plan, in its own words:"), ...markdown(plan)];
  // Belay's warnings come first and outside any fence, where a command can neither imitate nor bury them.
  return [
    ...(leaves ? markdown("It would be done outside the sandbox.") : []),
    ...(objection ? [...markdown("Only a person can allow this:"), ...verbatim(safeLine(objection))] : []),
    ...describeAction(action, worktree),
  ];
}

function describeAction({ command, cwd, paths, urls, diffs, input }: Action, worktree: string): ToolCallContent[] {
  const isExplained = command !== null || diffs.length > 0 || input === null;
  const lines = [
    cwd !== null && `in ${safeLine(cwd)}`,
    ...[...paths.filter((path) => !diffs.some((diff) => diff.path === path)), ...urls].map(safeLine),
    command !== null && `$ ${command}`,
    !isExplained && JSON.stringify(input, null, 2),
  ];
  return [...verbatim(lines.filter(Boolean).join("\n")), ...diffContent(diffs, worktree)];
}

/** An option's id is its position, since an agent could give two options the same id, or that of one of Belay's. */
export function optionsOf(request: ApprovalSubject): PermissionOption[] {
  return choicesOf(request).map(({ name, kind }, position) => ({ optionId: String(position), name, kind }));
}

/** Undefined unless the reply names an option that was offered. */
export function readSelection(request: ApprovalSubject, reply: unknown): Decision | undefined {
  const selected = selection.safeParse(reply).data?.outcome.optionId;
  return choicesOf(request).find((_, position) => String(position) === selected)?.decision;
}

function choicesOf(request: ApprovalSubject): Choice[] {
  const { options, host } = request;
  const choices = options.map((option, position): Choice => {
    const { id, label, effect, remembered } = option;
    const side = effect === "reject" ? "reject" : "allow";
    // An option of unknown effect must not look as harmless as one that allows once.
    const lasts = remembered || effect === "unknown";
    // Unnamed, the one-time option is chosen even if a lasting one has the same id.
    const named = position === oneTimeOption(options, side) ? {} : { option: id };
    return {
      name: isOwn(request) ? label : nameOf(option),
      kind: `${side}_${lasts ? "always" : "once"}`,
      decision: { type: side === "reject" ? "reject" : "approve", ...named },
    };
  });
  if (host) {
    const decision: Decision = { type: "approve", always: true };
    choices.push({ name: "Always allow in this repository", kind: "allow_always", decision });
  }
  if (oneTimeOption(options, "reject") === undefined)
    choices.push({ name: "Reject", kind: "reject_once", decision: { type: "reject" } });
  return choices;
}

/** It starts with what the option does, since an agent could label one that allows "Reject". */
function nameOf({ label, effect, remembered }: Offered): string {
  const verb = effect === "reject" ? "reject" : "allow";
  const does = effect === "unknown" ? "may allow" : remembered ? `always ${verb}` : verb;
  const words = safeLine(label);
  return capitalized(words.toLowerCase() === does ? does : `${does}: ${words}`);
}
