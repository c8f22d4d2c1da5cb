import { IS_TRACING } from "../diagnostics/log.ts";
import { currentStep, watchSteps } from "../diagnostics/progress.ts";
import { formatDuration, safeLine } from "../model/wording.ts";
import { clip, columns, fit, paint } from "./text.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const ERASE_DOWN = "\r\x1b[J";
const UP = "\x1b[A";

/** Set while a command runs on a terminal. */
export let screen: Screen | undefined;

/** Runs a command, and shows its slow steps if a person is watching. */
export async function withScreen<T>(json: boolean | undefined, command: () => Promise<T>): Promise<T> {
  // A pager at the other end of a pipe draws on the same terminal, and traces would land in the status line.
  const isWatched = process.stdout.isTTY && process.stderr.isTTY && process.env.TERM !== "dumb" && !IS_TRACING;
  if (json || !isWatched) return command();
  screen = new Screen();
  try {
    return await command();
  } finally {
    screen.close();
    screen = undefined;
  }
}

/**
 * The last rows of a terminal, which are erased and drawn again: a line that is still streaming, and a status line with
 * the current step. They go to standard error, and only finished lines go to standard output.
 */
class Screen {
  readonly #timer = setInterval(() => this.#draw(), FRAME_MS).unref();
  #openLine = "";
  #drawn: string[] = [];
  #loans = 0;

  constructor() {
    watchSteps(() => this.#draw());
  }

  /** The open line is wrapped here, because only text that is known to take one row can be erased. */
  stream(text: string): void {
    const lines = (this.#openLine + text).split("\n");
    let open = (lines.pop() ?? "").replaceAll("\t", "    ");
    for (let row = fit(open, this.#width); row && row.length < open.length; row = fit(open, this.#width)) {
      const end = row.lastIndexOf(" ") + 1 || row.length;
      lines.push(open.slice(0, end));
      open = open.slice(end);
    }
    this.#openLine = open;
    if (lines.length > 0) {
      this.erase();
      process.stdout.write(`${lines.join("\n")}\n`);
    }
    this.#draw();
  }

  endLine(): void {
    if (this.#openLine) this.stream("\n");
  }

  /** Makes room for other output. The next frame draws below that. */
  erase(): void {
    this.#replace([]);
  }

  /** Leaves the terminal to a prompt. */
  async lend<T>(prompt: () => Promise<T>): Promise<T> {
    this.#loans++;
    this.erase();
    try {
      return await prompt();
    } finally {
      this.#loans--;
    }
  }

  close(): void {
    clearInterval(this.#timer);
    watchSteps(undefined);
    this.erase();
  }

  get #width(): number {
    return Math.max(10, columns() - 1);
  }

  #draw(): void {
    if (this.#loans === 0) this.#replace([this.#openLine, this.#status()].filter(Boolean));
  }

  #status(): string {
    const step = currentStep();
    if (!step) return "";
    const frame = SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length);
    const time = formatDuration(Math.floor((Date.now() - step.since) / 1000) * 1000);
    return `${paint("cyan", frame)} ${paint("dim", clip(`${time} · ${safeLine(step.text)}`, this.#width - 2))}`;
  }

  #replace(rows: string[]): void {
    const text = rows.join("\n");
    if (text === this.#drawn.join("\n")) return;
    process.stderr.write((this.#drawn.length > 0 ? UP.repeat(this.#drawn.length - 1) + ERASE_DOWN : "") + text);
    this.#drawn = rows;
  }
}
