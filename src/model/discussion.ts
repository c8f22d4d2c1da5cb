import type { Problem } from "./error.ts";
import type { Review } from "./evidence.ts";
import { isGrave } from "./evidence.ts";
import type { PromptOptions } from "./options.ts";
import { agentOf } from "./options.ts";
import type { RunState } from "./task.ts";

export const DISCUSSION_MODES = ["direct", "panel", "team"] as const;
export type DiscussionMode = (typeof DISCUSSION_MODES)[number];

/** `agent` answers in a direct discussion or a panel. The other four are a team's. */
export type Speaker = "agent" | "lead" | "skeptic" | "verifier" | "correction";

export const TEAM: Speaker[] = ["lead", "skeptic", "verifier"];
export const MAX_PANEL = 5;

export interface DiscussionMessage {
  role: "user" | Speaker;
  /** Null for the user. */
  runtime: string | null;
  model: string | null;
  text: string;
  /** The names of those that came with a question. */
  attachments: string[];
  /** From 1. Each question begins a round. */
  round: number;
  state: RunState;
  error: Problem | null;
  /** What a skeptic or a verifier found. Only the verdict `passed` is agreement. */
  critique: Pick<Review, "verdict" | "summary" | "findings"> | null;
}

export interface Discussion {
  id: string;
  title: string;
  repository: string;
  /** The task that it is about, if any. */
  taskId: string | null;
  /** That task has been removed or archived, so further questions are about the checkout. */
  taskIsGone: boolean;
  /** Those of the latest round, which the next one takes unless it names others. */
  mode: DiscussionMode;
  runtimes: string[];
  /** Its agents run in a sandbox. */
  confined: boolean;
  busy: boolean;
  /** Left out of lists. */
  messages?: DiscussionMessage[];
}

export interface DiscussOptions extends Omit<PromptOptions, "runtime"> {
  /** The default is `direct` for one runtime, and `panel` for more. */
  mode?: DiscussionMode;
  /** Each is a runtime, or `runtime:model`. A team takes them in turn as lead, skeptic and verifier. */
  runtimes?: string[];
  /** Talk about this task's files, and not the checkout's. */
  task?: string;
  /** The discussion to go on with. */
  discussion?: string;
}

export function isCritic(role: DiscussionMessage["role"]): boolean {
  return role === "skeptic" || role === "verifier";
}

/** The concerns that call for a correction. */
export function materialConcerns({ critique }: DiscussionMessage): Review["findings"] {
  const findings = critique?.verdict === "needs-changes" ? critique.findings : [];
  return findings.filter(isGrave);
}

export function isCorrected(round: DiscussionMessage[]): boolean {
  return round.some(({ role, state }) => role === "correction" && state === "completed");
}

/** What a reader must be told of a round that is over, if anything. */
export function openConcern(round: DiscussionMessage[]): string | undefined {
  const stands = !isCorrected(round) && round.flatMap(materialConcerns).length > 0;
  return stands ? "A material concern stands, and the lead has not answered it." : undefined;
}

/** Where a skeptic or a verifier stands, in words. A reply that cannot be used is never agreement. */
export function describeStance(message: DiscussionMessage): string {
  const { critique } = message;
  if (!critique || critique.verdict === "inconclusive") return "gave no usable judgement";
  if (materialConcerns(message).length > 0) return "has a material concern";
  return critique.verdict === "passed" ? "found nothing material" : "objects, but names nothing material";
}

/** The correction is the lead's. */
export function agentFor(runtimes: string[], role: Speaker): ReturnType<typeof agentOf> {
  return agentOf(runtimes[Math.max(0, TEAM.indexOf(role))] ?? "");
}
