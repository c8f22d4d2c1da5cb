import type { Event, EventKind, ToolCall } from "../../src/model/event.ts";
import type { CommandResult } from "../../src/model/evidence.ts";
import type { Outcome } from "../../src/model/task.ts";
import { type Block, splitBlocks } from "./blocks.ts";
import { type Remark, remarkOn } from "./remarks.ts";

const KEPT_OUTPUT = 32 * 1024;

/** What the page has no row for, or fetches only when a row is opened. */
export const OMITTED: EventKind[] = [
  "tool.output",
  "tool.diff",
  "plan.updated",
  "usage.updated",
  "controls.observed",
  "agent.status",
  "sandbox.attested",
  "network.judged",
];

type Content =
  | { type: "prompt"; text: string; attachments: string[]; steered: boolean }
  | ({ type: "message" } & Block)
  | { type: "folded"; label: string; text: string }
  | { type: "tool"; call: ToolCall; ended: boolean }
  /** A command that Belay ran itself. `result` is null while it runs. */
  | { type: "command"; label: string; output: string; result: CommandResult | null }
  | ({ type: "remark" } & Remark)
  | { type: "end"; outcome: Outcome; tree: string | null };

export type Row = Content & { key: string; runId: string; at: string };
export type RowOf<Type extends Row["type"]> = Extract<Row, { type: Type }>;

const FOLDED: Partial<Record<EventKind, string>> = {
  "thought.delta": "Thinking",
  "agent.stderr": "The agent's error output",
  "agent.diagnostic": "The agent's other output",
};

/** Turns events into rows. It may begin anywhere in a journal, and a row that changes is replaced. */
export class Fold {
  readonly rows: Row[] = [];
  /** The positions of rows that a later event of this run may change. */
  readonly #open = new Map<string, number>();

  add(event: Event): void {
    const { kind, payload, runId, sequence, at } = event;
    const last = this.rows.at(-1)?.runId === runId ? this.rows.at(-1) : undefined;
    const push = (content: Content, part = 0): number =>
      this.rows.push({ ...content, key: `${runId}:${sequence}:${part}`, runId, at }) - 1;
    const change = (position: number, content: Content): void => {
      this.rows[position] = { ...(this.rows[position] as Row), ...content };
    };
    const opened = <Type extends Row["type"]>(name: string): RowOf<Type> | undefined =>
      this.rows[this.#open.get(name) ?? -1] as RowOf<Type> | undefined;
    const put = (name: string, content: Content): void => {
      const position = this.#open.get(name);
      if (position === undefined) this.#open.set(name, push(content));
      else change(position, content);
    };
    const command = (changed: Partial<RowOf<"command">>): void =>
      put("command", {
        type: "command",
        label: "A command",
        output: "",
        result: null,
        ...opened<"command">("command"),
        ...changed,
      });

    switch (kind) {
      case "run.started":
        if (payload.prompt) put("prompt", { type: "prompt", text: payload.prompt, attachments: [], steered: false });
        return;
      case "prompt.sent": {
        const prompt = opened<"prompt">("prompt");
        if (prompt) put("prompt", { ...prompt, attachments: payload.attachments.map(({ name }) => name) });
        return;
      }
      case "steer.sent":
        push({ type: "prompt", text: payload.prompt, attachments: [], steered: true });
        return;
      case "message.delta": {
        const begun = last?.type === "message" ? last : undefined;
        const blocks = splitBlocks({ lead: begun?.lead ?? "", text: (begun?.text ?? "") + payload.text });
        for (const [part, block] of blocks.entries()) {
          if (begun && part === 0) change(this.rows.length - 1, { type: "message", ...block });
          else push({ type: "message", ...block }, part);
        }
        return;
      }
      case "thought.delta":
      case "agent.stderr":
      case "agent.diagnostic": {
        const label = FOLDED[kind] ?? "";
        if (last?.type === "folded" && last.label === label)
          change(this.rows.length - 1, { ...last, text: last.text + payload.text });
        else push({ type: "folded", label, text: payload.text });
        return;
      }
      case "tool.started":
      case "tool.updated":
      case "tool.finished": {
        const name = `tool ${payload.toolCallId}`;
        put(name, { type: "tool", call: { ...opened<"tool">(name)?.call, ...payload }, ended: false });
        return;
      }
      case "setup.started":
      case "check.started":
      case "hooks.started":
        this.#open.delete("command");
        command({ label: labelOf(event) });
        return;
      case "setup.output":
      case "check.output":
      case "hooks.output":
      case "trial.output":
        command({
          label: labelOf(event),
          output: ((opened<"command">("command")?.output ?? "") + payload.text).slice(-KEPT_OUTPUT),
        });
        return;
      case "setup.finished":
      case "check.finished":
      case "hooks.finished":
      case "trial.step":
        command({ label: labelOf(event), result: payload });
        this.#open.delete("command");
        return;
      case "turn.ended":
        this.#endTools();
        return;
      case "run.ended":
        this.#endTools();
        if (opened("command")) command({ result: { exitCode: null, failure: "did not finish", durationMs: 0 } });
        this.#open.clear();
        push({ type: "end", outcome: payload, tree: payload.tree });
        return;
      default: {
        const remark = remarkOn(event);
        if (remark) push({ type: "remark", ...remark });
      }
    }
  }

  #endTools(): void {
    for (const position of this.#open.values()) {
      const row = this.rows[position];
      if (row?.type === "tool") this.rows[position] = { ...row, ended: true };
    }
  }
}

function labelOf({ kind, payload }: Event): string {
  if (kind.startsWith("check.") && "name" in payload) return `Check ${payload.name}`;
  if (kind.startsWith("trial.")) return "name" in payload ? `Trial of ${payload.name}` : "Trial";
  return kind.startsWith("setup.") ? "Setup" : "Commit hooks";
}
