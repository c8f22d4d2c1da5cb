import { formatDuration } from "../model/wording.ts";
import { clip, columns, fit, paint } from "./text.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const ERASE_DOWN = "\r\x1b[J";
const UP = "\x1b[A";

/**
 * A transcript on a terminal, with a status line kept below it. The line that is still streaming is wrapped here,
 * because only text that is known to take one row can be erased and drawn again.
 */
export class Screen {
  readonly #activity: () => string;
  readonly #since: number;
  #openLine = "";
  #rowsDrawn = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(activity: () => string, since: number) {
    this.#activity = activity;
    this.#since = since;
  }

  write(text: string): void {
    const lines = (this.#openLine + text).split("\n");
    let open = (lines.pop() ?? "").replaceAll("\t", "    ");
    for (let row = fit(open, this.#width); row && row.length < open.length; row = fit(open, this.#width)) {
      const end = row.lastIndexOf(" ") + 1 || row.length;
      lines.push(open.slice(0, end));
      open = open.slice(end);
    }
    this.#openLine = open;
    this.#timer ??= setInterval(() => this.#draw([]), FRAME_MS);
    this.#draw(lines);
  }

  /** Leaves the terminal to someone else, until the next `write`. */
  release(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    process.stdout.write(this.#erase() + (this.#openLine && `${this.#openLine}\n`));
    this.#openLine = "";
  }

  get #width(): number {
    return Math.max(10, columns() - 1);
  }

  #draw(finished: string[]): void {
    const frame = SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length];
    const time = formatDuration(Math.floor((Date.now() - this.#since) / 1000) * 1000);
    const status = `${paint("cyan", frame ?? "")} ${paint("dim", clip(`${time} · ${this.#activity()}`, this.#width - 2))}`;
    const live = this.#openLine ? [this.#openLine, status] : [status];
    process.stdout.write(this.#erase() + [...finished, ...live].join("\n"));
    this.#rowsDrawn = live.length;
  }

  #erase(): string {
    const rows = this.#rowsDrawn;
    this.#rowsDrawn = 0;
    return rows === 0 ? "" : UP.repeat(rows - 1) + ERASE_DOWN;
  }
}
