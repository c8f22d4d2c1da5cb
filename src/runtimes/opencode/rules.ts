import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { allowsUnasked } from "../../model/task.ts";
import type { LaunchContext } from "../adapter.ts";

export const ruleList = z.array(z.object({ permission: z.string(), pattern: z.string(), action: z.string() }));
export type Rule = z.infer<typeof ruleList>[number];

/** These change nothing, and `external_directory` is asked first where they would leave the worktree. */
const HARMLESS = ["read", "glob", "grep", "list", "lsp", "skill", "todowrite", "question"];
/** A skill's own files, and the long output of a tool. An edit or a command there still asks for itself. */
const READABLE_FOLDER = /\/(tool-output|skills?\/.+)\/\*$/;

/** Whether nothing is lost if OpenCode does something unasked, as its subagents do: the answer would be yes. */
export function actsFreely({ sandboxed, approvals }: Pick<LaunchContext, "sandboxed" | "approvals">): boolean {
  return sandboxed && allowsUnasked(approvals);
}

/** The agent's own rules in their order, since the last match wins, with each leave to act turned into a question. */
export function sessionRules(own: Rule[], subagents = false): Rule[] {
  const asking = own.flatMap((rule) => {
    const { permission, pattern, action } = rule;
    const isReadable = permission === "external_directory" && READABLE_FOLDER.test(pattern);
    if (action !== "allow" || HARMLESS.includes(permission) || isReadable) return rule;
    const kept = permission === "*" ? HARMLESS.map((harmless) => ({ ...rule, permission: harmless })) : [];
    return [{ ...rule, action: "ask" }, ...kept];
  });
  return [
    { permission: "*", pattern: "*", action: "ask" },
    ...asking,
    // A subagent's session inherits the denials but not the questions, so it would act unasked.
    ...(subagents ? [] : [{ permission: "task", pattern: "*", action: "deny" }]),
  ];
}

/** Denying a tool takes it from the model. The user's own denials of reading still hold. */
export function readOnlyRules(own: Rule[]): Rule[] {
  const reading = ["read", "glob", "grep", "list", "lsp"];
  const all = (action: string, permissions: string[]): Rule[] =>
    permissions.map((permission) => ({ permission, pattern: "*", action }));
  return [
    ...all("deny", ["*"]),
    ...all("allow", reading),
    ...own.flatMap((rule) =>
      reading.includes(rule.permission) ? { ...rule, action: rule.action === "allow" ? "allow" : "deny" } : [],
    ),
    ...all("deny", ["question", "task", "external_directory", "edit", "bash", "webfetch", "websearch"]),
  ];
}

export function endsWithRules(actual: Rule[], wanted: Rule[]): boolean {
  return isDeepStrictEqual(actual.slice(-wanted.length), wanted);
}
