import type { Entry } from "../model/event.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { RedactedStream } from "../secrets/stream.ts";
import { boundRaw } from "./raw.ts";

const MAX_DIAGNOSTICS = 64 * 1024;

type StreamEntry = Entry<"message.delta" | "thought.delta" | "agent.diagnostic">;

/** Turns live entries into those that may be stored: redacted across chunks, bounded, and with nothing said twice. */
export class Projector {
  readonly #redactor: Redactor;
  /** By kind, never by message id: agents use one id for a thought and its answer. */
  readonly #streams = new Map<string, { stream: RedactedStream; last: StreamEntry }>();
  readonly #outputs = new Map<string, { latest: Entry<"tool.output">; before: string; stored: string }>();
  #diagnostics = 0;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  /** Whether `pause` may still have something to give. */
  get holding(): boolean {
    return [...this.#streams.values()].some(({ stream }) => stream.holding);
  }

  project(entry: Entry): Entry[] {
    switch (entry.kind) {
      case "message.delta":
      case "thought.delta":
      case "agent.diagnostic": {
        const { stream = new RedactedStream(this.#redactor), last = entry } = this.#streams.get(entry.kind) ?? {};
        const ending = last.source?.messageId === entry.source?.messageId ? [] : this.#withText(last, stream.pause());
        this.#streams.set(entry.kind, { stream, last: entry });
        return [...ending, ...this.#withText(entry, stream.write(entry.payload.text))];
      }
      case "tool.output": {
        const { toolCallId } = entry.payload;
        const known = this.#outputs.get(toolCallId);
        const earlier = known?.latest.payload.text ?? "";
        // An agent that sends output in pieces may cut a secret, so what a piece replaces stays as its context.
        const before = (known?.before ?? "") + (entry.payload.text.startsWith(earlier) ? "" : earlier);
        this.#outputs.set(toolCallId, {
          latest: entry,
          before: before.slice(-this.#redactor.reach),
          stored: known?.stored ?? "",
        });
        return this.#addedOutput(toolCallId, false);
      }
      case "tool.finished":
        return [...this.#addedOutput(entry.payload.toolCallId, true), ...this.pause(), this.#redact(entry)];
      case "agent.notice":
      case "agent.stderr":
      case "silence.observed":
        return [...this.pause(), { ...this.#redact(entry), payload: this.#redactor.report(entry.payload) } as Entry];
      default:
        return [...this.pause(), this.#redact(entry)];
    }
  }

  /** What a pause in the streams lets go. */
  pause(): Entry[] {
    return [...this.#streams.values()].flatMap(({ stream, last }) =>
      stream.holding ? this.#withText(last, stream.pause()) : [],
    );
  }

  /** Everything that was held back. For when the agent is gone. */
  end(): Entry[] {
    return [
      ...[...this.#outputs.keys()].flatMap((id) => this.#addedOutput(id, true)),
      ...[...this.#streams.values()].flatMap(({ stream, last }) => this.#withText(last, stream.end())),
    ];
  }

  #withText(entry: StreamEntry, redacted: string): Entry[] {
    let text = redacted;
    if (entry.kind === "agent.diagnostic") {
      text = this.#redactor.account
        .text(text)
        .slice(0, MAX_DIAGNOSTICS - this.#diagnostics)
        .toWellFormed();
      this.#diagnostics += text.length;
    }
    return text === "" ? [] : [{ ...entry, ...this.#envelope(entry), payload: { text } }];
  }

  /** Agents repeat a tool's whole output in each update. Only the part after what is already stored is kept. */
  #addedOutput(toolCallId: string, final: boolean): Entry[] {
    const output = this.#outputs.get(toolCallId);
    if (!output) return [];
    const { latest, before, stored } = output;
    const whole = before + latest.payload.text;
    output.stored = this.#redactor.text(
      whole,
      before.length,
      final ? whole.length : this.#redactor.settledLength(whole),
    );
    if (final) this.#outputs.delete(toolCallId);
    if (output.stored === stored) return [];
    const offset = sharedPrefixLength(stored, output.stored);
    const payload = { toolCallId: this.#redactor.text(toolCallId), offset, text: output.stored.slice(offset) };
    return [{ ...latest, ...this.#envelope(latest), payload }];
  }

  #redact(entry: Entry): Entry {
    return { ...entry, ...this.#envelope(entry), payload: this.#redactor.data(entry.payload) } as Entry;
  }

  #envelope({ source, raw }: Entry): Pick<Entry, "source" | "raw"> {
    // A stored id may be sent back to the agent, so one that redaction would change is left out instead.
    const ids = Object.entries(source ?? {}).filter(([, id]) => id && id === this.#redactor.text(id));
    return {
      source: source && Object.fromEntries(ids),
      raw: raw === undefined ? undefined : boundRaw(raw, this.#redactor),
    };
  }
}

function sharedPrefixLength(a: string, b: string): number {
  let length = b.startsWith(a) ? a.length : 0;
  while (length < a.length && a[length] === b[length]) length++;
  // Never between the halves of one character.
  return /[\ud800-\udbff]/.test(b[length - 1] ?? "") ? length - 1 : length;
}
