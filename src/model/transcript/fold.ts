import { withBothEnds } from "../abridge.ts";
import type { Event, PlanEntry, ToolCall } from "../event.ts";
import type { CommandResult } from "../evidence.ts";
import type { Outcome } from "../task.ts";
import { type Remark, remarkOn } from "./remarks.ts";

const KEPT_OUTPUT = 32 * 1024;
/** The output of a trial of the first release, whose check is named only by its result. */
const UNNAMED = "check";
const CHANNELS = {
  "message.delta": "message",
  "thought.delta": "thought",
  "agent.stderr": "stderr",
  "agent.diagnostic": "stdout",
} as const;

type Channel = (typeof CHANNELS)[keyof typeof CHANNELS];

/** A piece of a transcript. One with a `key` replaces the earlier part of its run that has the same key. */
export type Part =
  | { type: "prompt"; key?: string; text: string; attachments: string[]; steered: boolean; byBelay?: boolean }
  /** It continues the text before it, if that is of the same channel and message. */
  | { type: "text"; channel: Channel; text: string; messageId?: string | undefined }
  /** `ended` says that the turn is over, whatever the call's status. */
  | { type: "tool"; key: string; call: ToolCall; ended: boolean }
  /** A command that Belay ran itself. `output` is the end of all that it wrote, and `result` is null while it runs. */
  | { type: "command"; key: string; label: string; command?: string; output: string; result: CommandResult | null }
  | { type: "plan"; entries: PlanEntry[] }
  | ({ type: "remark" } & Remark)
  | { type: "end"; outcome: Outcome; tree: string | null };

export type PartOf<Type extends Part["type"]> = Extract<Part, { type: Type }>;

/** Turns events into parts, for the terminal and the board alike. It may begin anywhere, and keeps only what is open. */
export class Fold {
  readonly #tools = new Map<string, ToolCall>();
  readonly #unreadSteers = new Set<string>();
  #prompt: PartOf<"prompt"> | undefined;
  /** Those that run, by label. */
  readonly #commands = new Map<string, PartOf<"command">>();

  /** The tool calls that have not finished, oldest first. */
  get openTools(): ToolCall[] {
    return [...this.#tools.values()];
  }

  /** The commands that have not finished, oldest first. */
  get openCommands(): PartOf<"command">[] {
    return [...this.#commands.values()];
  }

  add(event: Event): Part[] {
    if (event.kind === "steer.read" || event.kind === "steer.returned") this.#unreadSteers.delete(event.payload.id);
    switch (event.kind) {
      case "run.started": {
        const text = event.payload.prompt;
        const byBelay = event.payload.composed || event.payload.actor?.kind === "rule";
        this.#prompt = text
          ? { type: "prompt", key: "prompt", text, attachments: [], steered: false, byBelay }
          : undefined;
        return this.#prompt ? [this.#prompt] : [];
      }
      case "prompt.sent":
        return this.#prompt
          ? [{ ...this.#prompt, attachments: event.payload.attachments.map(({ name }) => name) }]
          : [];
      case "steer.sent":
        this.#unreadSteers.add(event.payload.id);
        return [{ type: "prompt", text: event.payload.prompt, attachments: [], steered: true }];
      case "message.delta":
      case "thought.delta":
      case "agent.stderr":
      case "agent.diagnostic":
        return [
          { type: "text", channel: CHANNELS[event.kind], text: event.payload.text, messageId: event.source?.messageId },
        ];
      case "plan.updated":
        return [{ type: "plan", entries: event.payload.entries }];
      case "tool.started":
      case "tool.updated":
      case "tool.finished": {
        const call = { ...this.#tools.get(event.payload.toolCallId), ...event.payload };
        if (event.kind === "tool.finished") this.#tools.delete(call.toolCallId);
        else if (call.status === "pending" || call.status === "running") this.#tools.set(call.toolCallId, call);
        return [toolPart(call, false)];
      }
      case "setup.started":
      case "check.started":
      case "hooks.started":
        this.#commands.delete(labelOf(event));
        return this.#changeCommand(event, "command" in event.payload ? { command: event.payload.command } : {});
      case "setup.output":
      case "check.output":
      case "hooks.output":
      case "trial.output":
        return this.#changeCommand(event, {
          output: withBothEnds((this.#commands.get(labelOf(event))?.output ?? "") + event.payload.text, KEPT_OUTPUT),
        });
      case "setup.finished":
      case "check.finished":
      case "hooks.finished":
      case "trial.step":
        return this.#changeCommand(event, { result: event.payload });
      case "turn.ended":
        return this.#endTools();
      case "run.ended":
        return [
          ...this.#endTools(),
          ...this.#leftOpen(),
          { type: "end", outcome: event.payload, tree: event.payload.tree },
        ];
      default: {
        const remark = remarkOn(event);
        return remark ? [{ type: "remark", ...remark }] : [];
      }
    }
  }

  #changeCommand(event: Event, change: Partial<PartOf<"command">>): Part[] {
    const label = labelOf(event);
    const begun = this.#commands.get(label) ?? this.#commands.get(UNNAMED);
    const fresh = { type: "command", key: `command ${event.sequence}`, output: "", result: null } as const;
    const command = { ...(begun ?? fresh), label, ...change };
    this.#commands.delete(UNNAMED);
    if (command.result) this.#commands.delete(label);
    else this.#commands.set(label, command);
    return [command];
  }

  #endTools(): Part[] {
    const unfinished = this.openTools.map((call) => toolPart(call, true));
    this.#tools.clear();
    return unfinished;
  }

  #leftOpen(): Part[] {
    const result = { exitCode: null, failure: "did not finish", durationMs: 0 };
    const parts: Part[] = this.openCommands.map((command) => ({ ...command, result }));
    if (this.#unreadSteers.size > 0)
      parts.push({ type: "remark", tone: "warn", text: "The agent may not have read what was steered in." });
    this.#commands.clear();
    this.#unreadSteers.clear();
    return parts;
  }
}

/** How a call ended, unless it is in progress or went well. */
export function describeToolEnd({ call: { status }, ended }: PartOf<"tool">): string {
  if (status === "failed") return status;
  return ended && status !== "completed" ? "did not finish" : "";
}

function toolPart(call: ToolCall, ended: boolean): Part {
  return { type: "tool", key: `tool ${call.toolCallId}`, call, ended };
}

function labelOf({ kind, payload }: Event): string {
  if (kind.startsWith("setup.")) return "setup";
  if (kind.startsWith("hooks.")) return "hooks";
  return "name" in payload ? `check ${payload.name}` : UNNAMED;
}
