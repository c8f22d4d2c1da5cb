import { stripVTControlCharacters } from "node:util";
import { activityAfter, checking } from "../../model/activity.ts";
import type { Event, PlanEntry } from "../../model/event.ts";
import type { Silence } from "../../model/task.ts";
import { describeToolEnd, Fold, type Part, type PartOf } from "../../model/transcript/fold.ts";
import { describeSilence, formatDuration, safe, safeLine } from "../../model/wording.ts";
import { clip, columns, indent, paint } from "../text.ts";

const FAILURE_LINES = 30;
const REMARK_LENGTH = 600;
const PLAN_MARKS: Record<PlanEntry["status"], string> = { pending: "[ ]", running: "[>]", completed: "[x]" };
const TONES = { plain: ["dim", ""], claim: ["dim", "• "], warn: ["yellow", "! "], bad: ["red", "✗ "] } as const;

/**
 * Turns events into text, in order. What the agent reports is marked `•`; only what Belay itself verified gets `✓`.
 * The full form, for logs, adds prompts, thoughts, diagnostics and all output.
 */
export class Transcript {
  readonly #full: boolean;
  readonly #fold = new Fold();
  /** Ids of the requests that wait for a person. */
  readonly #requests = new Set<string>();
  #activity: string;
  #silence: Silence | undefined;
  #stream: Event["kind"] | undefined;
  #messageId: string | undefined;
  /** The key of the command that was last heard of. */
  #commandKey: string | undefined;
  #midLine = false;
  #plan = "";
  #runs = 0;
  #reviewing = false;

  /** `activity` holds until an event tells of another. */
  constructor(form: "live" | "full", activity = "Starting") {
    this.#full = form === "full";
    this.#activity = activity;
  }

  /** What is going on right now, for a status line. */
  get activity(): string {
    const silence = this.#requests.size === 0 && this.#silence;
    return silence ? `${describeSilence(silence)} · ${this.#activity}` : this.#activity;
  }

  render(event: Event): string {
    const parts = this.#fold.add(event);
    this.#follow(event);
    const heading = parts[0]?.type === "command" ? this.#turnTo(parts[0], event) : "";
    const streamed = heading + (parts[0] ? this.#streamed(parts[0], event) : "");
    const block = [...parts.map((part) => this.#block(part, event)), this.#silenceLines(event)]
      .filter(Boolean)
      .join("\n");
    if (!streamed && !block) return "";
    const continues =
      streamed !== "" && !heading && this.#stream === event.kind && this.#messageId === event.source?.messageId;
    const text = `${this.#midLine && !continues ? "\n" : ""}${streamed || `${block}\n`}`;
    this.#stream = event.kind;
    this.#messageId = event.source?.messageId;
    this.#midLine = !stripVTControlCharacters(text.slice(-16)).endsWith("\n");
    return text;
  }

  /** Ends a line that a stream left open. */
  breakLine(): string {
    const open = this.#midLine;
    this.#midLine = false;
    return open ? "\n" : "";
  }

  #follow(event: Event): void {
    const { kind, payload } = event;
    const stillRunning = kind === "tool.finished" ? this.#fold.openTools.at(-1)?.title : undefined;
    const check = kind === "check.finished" ? this.#fold.openCommands.at(-1)?.command : undefined;
    this.#activity = safeLine(stillRunning ?? (check && checking(check)) ?? activityAfter(event) ?? this.#activity);
    if (kind === "run.started") {
      this.#runs++;
      this.#reviewing = payload.purpose === "review";
    }
    if (kind === "request.opened") this.#requests.add(payload.id);
    if (kind === "request.closed") this.#requests.delete(payload.id);
    if (kind === "silence.observed") this.#silence = payload;
    if (kind === "silence.ended" || kind === "run.ended") this.#silence = undefined;
  }

  /** Checks may run side by side, so output that does not follow its own command's says whose it is. */
  #turnTo({ key, label }: PartOf<"command">, { kind }: Event): string {
    const isOther = key !== this.#commandKey;
    this.#commandKey = key;
    return this.#full && isOther && kind.endsWith(".output") ? `${paint("dim", `${safeLine(label)}:`)}\n` : "";
  }

  #streamed(part: Part, { kind, payload }: Event): string {
    if (part.type === "command") return this.#full && "text" in payload ? commandOutput(payload.text) : "";
    if (part.type !== "text") return "";
    // A review is JSON, which the summary shows in a form that can be read.
    if (part.channel === "message") return this.#reviewing && !this.#full ? "" : safe(part.text);
    if (part.channel !== "thought" || !this.#full) return "";
    return paint("dim", `${this.#stream === kind ? "" : "thinking: "}${safe(part.text)}`);
  }

  /** A terminal cannot replace a line, so a part that changes is shown once. */
  #block(part: Part, { kind, runId }: Event): string {
    switch (part.type) {
      case "prompt": {
        const quoted = paint("bold", indent(safe(part.text.trim()), "> "));
        if (kind !== "run.started") return part.steered ? quoted : "";
        return this.#runs > 1 ? `\n${quoted}` : this.#full ? quoted : "";
      }
      case "text": {
        const isShown = this.#full && (part.channel === "stderr" || part.channel === "stdout");
        return isShown ? paint("dim", indent(commandOutput(part.text).trimEnd(), `${part.channel}: `)) : "";
      }
      case "tool": {
        if (kind !== "tool.finished" && !part.ended) return "";
        const title = clip(safeLine(part.call.title), Math.max(20, columns() - 20));
        return `${paint("cyan", "•")} ${paint("dim", title)}  ${paint("yellow", describeToolEnd(part))}`.trimEnd();
      }
      case "command":
        return this.#command(part, kind.endsWith(".started"));
      case "plan": {
        const plan = part.entries.map(({ status, text }) => `  ${PLAN_MARKS[status]} ${safeLine(text)}`).join("\n");
        const changed = plan !== this.#plan;
        this.#plan = plan;
        return changed && plan ? paint("dim", `• Plan\n${plan}`) : "";
      }
      case "remark": {
        if (part.level && !this.#full) return "";
        const [style, mark] = TONES[part.tone];
        const hint = part.hint ? `\n  ${paint("dim", "hint:")} ${safeLine(part.hint)}` : "";
        return paint(style, mark + clip(safeLine(part.text), REMARK_LENGTH)) + hint;
      }
      case "end": {
        const { state, error } = part.outcome;
        return this.#full ? paint("dim", `run ${runId} ${state}${error ? `: ${safe(error.message)}` : ""}`) : "";
      }
    }
  }

  #command({ label, command, output, result }: PartOf<"command">, begins: boolean): string {
    if (!result) return begins && command && this.#full ? paint("dim", `$ ${safe(command)}`) : "";
    const time = paint("dim", result.reused ? "as before, on the same files" : formatDuration(result.durationMs));
    if (!result.failure) return `${paint("green", "✓")} ${safeLine(label)} passed  ${time}`;
    const tail = this.#full ? [] : commandOutput(output).trimEnd().split("\n").slice(-FAILURE_LINES).filter(Boolean);
    return [
      `${paint("red", "✗")} ${safeLine(label)} ${result.failure}  ${time}`,
      ...tail.map((line) => `    ${line}`),
    ].join("\n");
  }

  #silenceLines({ kind, payload, at }: Event): string {
    if (kind !== "silence.observed" || this.#requests.size > 0) return "";
    const heading = `${describeSilence(payload, Date.parse(at))} · ${clip(this.#activity, 80)}`;
    if (!payload.stderr) return paint("dim", heading);
    return `${paint("yellow", `! ${heading}`)}\n${paint("dim", indent(safe(payload.stderr), "  stderr: "))}`;
  }
}

/** Programs colour their output, and redraw progress bars with a carriage return. */
export function commandOutput(text: string): string {
  return safe(stripVTControlCharacters(text).replace(/\r(?!\n)/g, "\n"));
}
