// An approval as a permission request, and the editor's choice as a decision.

import { resolve } from "node:path";
import type { PermissionOption, ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import { oneTimeOption } from "../approvals/presets.ts";
import type { ApprovalSubject, Decision, Request } from "../model/request.ts";
import { safeLine } from "../model/wording.ts";
import { agentTitle, diffContent, markdown, ownTitle, verbatim } from "./cards.ts";
import { selection } from "./params.ts";

interface Choice extends PermissionOption {
  decision: Decision;
}

/** What the person must see in order to decide. */
export function describeApproval(request: Request & ApprovalSubject, worktree: string): Omit<ToolCall, "toolCallId"> {
  const { title, action, host, plan, prompt } = request;
  return {
    title: host || plan || prompt ? ownTitle(title) : agentTitle(title),
    kind: action.toolKind,
    status: "pending",
    locations: action.paths.map((path) => ({ path: resolve(worktree, path) })),
    rawInput: action.input ?? undefined,
    // Markdown could hide some of a stranger's words from the person who is to pass them on.
    content: prompt ? verbatim(prompt) : plan ? markdown(plan) : describeAction(request, worktree),
  };
}

function describeAction({ action, objection, leaves }: ApprovalSubject, worktree: string): ToolCallContent[] {
  const { command, cwd, paths, urls, diffs, input } = action;
  const isExplained = command !== null || diffs.length > 0 || input === null;
  const lines = [
    command !== null && `$ ${command}`,
    cwd !== null && `in ${safeLine(cwd)}`,
    ...[...paths.filter((path) => !diffs.some((diff) => diff.path === path)), ...urls].map(safeLine),
    !isExplained && JSON.stringify(input, null, 2),
    leaves && "It would be done outside the sandbox.",
    objection && `Only a person can allow this: ${safeLine(objection)}.`,
  ];
  return [...verbatim(lines.filter(Boolean).join("\n")), ...diffContent(diffs, worktree)];
}

export function optionsOf(request: ApprovalSubject): PermissionOption[] {
  return choicesOf(request).map(({ optionId, name, kind }) => ({ optionId, name, kind }));
}

/** Undefined unless the reply names an option that was offered. */
export function readSelection(request: ApprovalSubject, reply: unknown): Decision | undefined {
  const selected = selection.safeParse(reply).data?.outcome.optionId;
  return choicesOf(request).find(({ optionId }) => optionId === selected)?.decision;
}

function choicesOf({ options, host }: ApprovalSubject): Choice[] {
  const choices = options.map(({ id, label, effect, remembered }): Choice => {
    const rejects = effect === "reject";
    // An option of unknown effect must not look as harmless as one that allows once.
    const lasts = remembered || effect === "unknown";
    return {
      optionId: id,
      name: safeLine(label),
      kind: `${rejects ? "reject" : "allow"}_${lasts ? "always" : "once"}`,
      decision: { type: rejects ? "reject" : "approve", option: id },
    };
  });
  if (host) {
    const decision: Decision = { type: "approve", always: true };
    choices.push({ optionId: "belay:always", name: "Always allow in this repository", kind: "allow_always", decision });
  }
  if (oneTimeOption(options, "reject") === undefined)
    choices.push({ optionId: "belay:reject", name: "Reject", kind: "reject_once", decision: { type: "reject" } });
  return choices;
}
