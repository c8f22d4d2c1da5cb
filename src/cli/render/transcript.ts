import { stripVTControlCharacters } from "node:util";
import { activityAfter } from "../../model/activity.ts";
import type { Event, PlanEntry } from "../../model/event.ts";
import type { CommandResult } from "../../model/evidence.ts";
import { describeBlocked } from "../../model/sandbox.ts";
import type { Silence } from "../../model/task.ts";
import { describeConfinement, describeSilence, formatDuration, safe, safeLine } from "../../model/wording.ts";
import { clip, columns, indent, paint } from "../text.ts";
import { renderGatewayCall } from "./tool-servers.ts";

const FAILURE_LINES = 30;
const KEPT_OUTPUT = 16 * 1024;
const PLAN_MARKS: Record<PlanEntry["status"], string> = { pending: "[ ]", running: "[>]", completed: "[x]" };

/**
 * Turns events into text, in order. What the agent reports is marked `•`; only what Belay itself verified gets `✓`.
 * The full form, for logs, adds prompts, thoughts, diagnostics and all output.
 */
export class Transcript {
  readonly #full: boolean;
  /** Titles of the tool calls that have not finished. */
  readonly #tools = new Map<string, string>();
  /** Ids of steers. */
  readonly #unread = new Set<string>();
  /** Ids of the requests that wait for a person. */
  readonly #requests = new Set<string>();
  #activity = "Starting";
  #silence: Silence | undefined;
  #stream: Event["kind"] | undefined;
  #midLine = false;
  #output = "";
  #plan = "";
  #runs = 0;
  #reviewing = false;

  constructor(form: "live" | "full") {
    this.#full = form === "full";
  }

  /** What is going on right now, for a status line. */
  get activity(): string {
    const silence = this.#requests.size === 0 && this.#silence;
    return silence ? `${describeSilence(silence)} · ${this.#activity}` : this.#activity;
  }

  render(event: Event): string {
    this.#activity = safeLine(activityAfter(event) ?? this.#activity);
    if (event.kind === "request.opened") this.#requests.add(event.payload.id);
    if (event.kind === "request.closed") this.#requests.delete(event.payload.id);
    if (event.kind === "silence.observed") this.#silence = event.payload;
    if (event.kind === "silence.ended" || event.kind === "run.ended") this.#silence = undefined;
    const [streamed, block] = [this.#streamed(event), this.#block(event)];
    if (!streamed && !block) return "";
    const continues = streamed !== "" && this.#stream === event.kind;
    const text = `${this.#midLine && !continues ? "\n" : ""}${streamed || `${block}\n`}`;
    this.#stream = event.kind;
    this.#midLine = !stripVTControlCharacters(text.slice(-16)).endsWith("\n");
    return text;
  }

  /** Ends a line that a stream left open. */
  breakLine(): string {
    const open = this.#midLine;
    this.#midLine = false;
    return open ? "\n" : "";
  }

  #streamed(event: Event): string {
    switch (event.kind) {
      case "message.delta":
        // A review is JSON, which the summary shows in a form that can be read.
        return this.#reviewing && !this.#full ? "" : safe(event.payload.text);
      case "thought.delta":
        return this.#full
          ? `${this.#stream === event.kind ? "" : paint("dim", "thinking: ")}${paint("dim", safe(event.payload.text))}`
          : "";
      case "setup.output":
      case "check.output":
      case "trial.output":
      case "hooks.output":
        this.#output = (this.#output + event.payload.text).slice(-KEPT_OUTPUT);
        return this.#full ? commandOutput(event.payload.text) : "";
      default:
        return "";
    }
  }

  #block(event: Event): string {
    switch (event.kind) {
      case "run.started": {
        this.#reviewing = event.payload.purpose === "review";
        const first = this.#runs++ === 0;
        const prompt =
          event.payload.prompt && (this.#full || !first)
            ? paint("bold", indent(safe(event.payload.prompt.trim()), "> "))
            : "";
        return first || !prompt ? prompt : `\n${prompt}`;
      }
      case "run.placed": {
        const { host, manifest } = event.payload;
        const confinement = describeConfinement({ ...manifest, network: manifest.sandbox?.policy.network ?? null });
        const warnings = manifest.warnings.map((warning) => paint("yellow", `! ${safeLine(warning)}`));
        return [paint("dim", `On worker ${host}, ${confinement}`), ...warnings].join("\n");
      }
      case "setup.started":
      case "check.started":
        this.#output = "";
        return this.#full ? paint("dim", `$ ${safe(event.payload.command)}`) : "";
      case "setup.finished":
        return this.#result("setup", event.payload);
      case "check.finished":
        return this.#result(`check ${safeLine(event.payload.name)}`, event.payload);
      case "checks.changed-tree": {
        const { paths, rerun } = event.payload;
        const names = clip(paths.map(safeLine).join(", "), 400);
        return paint(
          "yellow",
          rerun
            ? `! The checks changed ${names}, so they run again.`
            : `✗ The checks changed ${names} again, which fails them.`,
        );
      }
      case "trial.started":
        this.#output = "";
        return paint("dim", `On ${safeLine(event.payload.subject)}:`);
      case "trial.step":
        return indent(this.#result(safeLine(event.payload.name), event.payload));
      case "base.checked":
        return event.payload.failed ? paint("yellow", `! ${safeLine(event.payload.name)} fails on the base too.`) : "";
      case "hooks.started":
        this.#output = "";
        return "";
      case "hooks.finished":
        return this.#result("commit hooks", event.payload);
      case "hooks.changed-tree":
        return paint("yellow", "! The commit hooks changed files, so any checks run again.");
      case "plan.updated": {
        const plan = event.payload.entries
          .map(({ status, text }) => `  ${PLAN_MARKS[status]} ${safeLine(text)}`)
          .join("\n");
        const changed = plan !== this.#plan;
        this.#plan = plan;
        return changed && plan ? paint("dim", `• Plan\n${plan}`) : "";
      }
      case "tool.started":
      case "tool.updated":
        if (event.kind === "tool.started" || this.#tools.has(event.payload.toolCallId))
          this.#tools.set(event.payload.toolCallId, this.#activity);
        return "";
      case "tool.finished":
        this.#tools.delete(event.payload.toolCallId);
        this.#activity = [...this.#tools.values()].at(-1) ?? this.#activity;
        return toolLine(safeLine(event.payload.title), event.payload.status === "failed" ? "failed" : "");
      case "gateway.finished":
      case "gateway.refused":
        return renderGatewayCall(event, this.#full);
      case "turn.ended": {
        const unfinished = [...this.#tools.values()].map((title) => toolLine(title, "did not finish"));
        this.#tools.clear();
        return unfinished.join("\n");
      }
      case "request.opened":
        return this.#full
          ? paint("yellow", `? ${clip(safeLine(event.payload.title), 200)} (${event.payload.kind} ${event.payload.id})`)
          : "";
      case "request.closed": {
        const { status, by, reason, title } = event.payload;
        const line = `  ${status}${by === "belay" ? "" : ` by ${by === "person" ? "a person" : by}`}: ${clip(safeLine(title), 60)}${reason ? ` (${safeLine(reason)})` : ""}`;
        // The tool call's own line says enough about what was allowed unasked.
        return by !== "person" && status === "approved" && !this.#full
          ? ""
          : paint(status === "approved" || status === "answered" ? "dim" : "yellow", line);
      }
      case "run.stop-requested":
        return this.#full ? paint("yellow", "! A stop was requested.") : "";
      case "session.lost":
        return paint(
          "yellow",
          "! The agent kept nothing of its unfinished turn, so a new session gets those messages too.",
        );
      case "steer.sent":
        this.#unread.add(event.payload.id);
        return paint("bold", indent(safe(event.payload.prompt.trim()), "> "));
      case "steer.read":
      case "steer.returned":
        this.#unread.delete(event.payload.id);
        return event.kind === "steer.read"
          ? ""
          : paint("yellow", "! The turn did not take that, so it is kept as a follow-up.");
      case "run.ended": {
        const doubt = this.#unread.size > 0 && paint("yellow", "! The agent may not have read what was steered in.");
        this.#unread.clear();
        return [doubt, this.#full && detailOf(event)].filter(Boolean).join("\n");
      }
      case "sandbox.blocked":
        return `${paint("yellow", `! ${clip(safeLine(describeBlocked(event.payload)), 320)}.`)}\n  ${paint("dim", "hint:")} ${safeLine(event.payload.hint)}`;
      case "evidence.failed":
        return `${paint("red", "✗")} Nothing could be verified: ${safe(event.payload.message)}`;
      case "goal.updated":
        return event.payload.goal
          ? paint(
              "dim",
              `• Goal (${safeLine(event.payload.goal.status)}): ${clip(safeLine(event.payload.goal.objective), 200)}`,
            )
          : "";
      case "silence.observed":
        return this.#requests.size === 0 ? silenceLines(event.payload, event.at, this.#activity) : "";
      case "agent.notice":
        return paint("dim", `• ${clip(safeLine(event.payload.text), 300)}`);
      case "agent.unknown":
        return paint("dim", `• Unrecognised message: ${clip(safeLine(event.payload.name), 80)}`);
      default:
        return this.#full ? detailOf(event) : "";
    }
  }

  #result(name: string, { failure, durationMs, reused }: CommandResult): string {
    const time = paint("dim", reused ? "as before, on the same files" : formatDuration(durationMs));
    const output = this.#output;
    this.#output = "";
    if (!failure) return `${paint("green", "✓")} ${name} passed  ${time}`;
    const tail = this.#full ? [] : commandOutput(output).trimEnd().split("\n").slice(-FAILURE_LINES).filter(Boolean);
    return [`${paint("red", "✗")} ${name} ${failure}  ${time}`, ...tail.map((line) => `    ${line}`)].join("\n");
  }
}

function silenceLines(silence: Silence, at: string, activity: string): string {
  const heading = `${describeSilence(silence, Date.parse(at))} · ${clip(activity, 80)}`;
  if (!silence.stderr) return paint("dim", heading);
  return `${paint("yellow", `! ${heading}`)}\n${paint("dim", indent(safe(silence.stderr), "  stderr: "))}`;
}

function toolLine(title: string, remark: string): string {
  return `${paint("cyan", "•")} ${paint("dim", clip(title, Math.max(20, columns() - 20)))}${remark && `  ${paint("yellow", remark)}`}`;
}

/** Programs colour their output, and redraw progress bars with a carriage return. */
export function commandOutput(text: string): string {
  return safe(stripVTControlCharacters(text).replace(/\r(?!\n)/g, "\n"));
}

function detailOf(event: Event): string {
  switch (event.kind) {
    case "agent.diagnostic":
    case "agent.stderr":
      return paint(
        "dim",
        indent(commandOutput(event.payload.text).trimEnd(), event.kind === "agent.stderr" ? "stderr: " : "stdout: "),
      );
    case "operation.unsupported":
      return paint("yellow", `! Refused: the agent does not support "${event.payload.operation}".`);
    case "sandbox.attested":
      return paint(
        "dim",
        `sandbox for ${event.payload.role} (${event.payload.mechanism}): ${event.payload.proofs.join(", ")}`,
      );
    case "network.judged":
      return paint("dim", `network: ${safeLine(event.payload.host)} ${event.payload.refusal ? "refused" : "allowed"}`);
    case "design.opened":
      return paint("dim", `candidate: ${event.payload.tree}`);
    case "design.judged":
      return paint("dim", `design: ${event.payload.outcome}`);
    case "review.finished":
      return paint("dim", `review: ${event.payload.verdict}`);
    case "proof.finished":
      return paint("dim", `proof: ${event.payload.status}. ${safeLine(event.payload.reason)}`);
    case "task.accepted":
      return paint(
        "dim",
        safeLine([`accepted ${event.payload.tree}`, ...event.payload.forced].join("; by force, although ")),
      );
    case "delivery.updated":
      return paint("dim", `${event.payload.state}: ${safeLine(event.payload.branch)} ${event.payload.commit}`);
    case "tree.restored":
      return paint("dim", `restored ${event.payload.tree} on ${event.payload.baseCommit}`);
    case "runtime.reprobed":
      return paint("dim", "The agent had changed since its last probe, so it was probed again.");
    case "run.ended":
      return paint(
        "dim",
        `run ${event.runId} ${event.payload.state}${event.payload.error ? `: ${safe(event.payload.error.message)}` : ""}`,
      );
    default:
      return "";
  }
}
