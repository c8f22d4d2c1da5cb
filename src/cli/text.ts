import { styleText } from "node:util";
import stringWidth from "fast-string-width";
import type { Remedy } from "../model/error.ts";
import { safe } from "../model/wording.ts";
import { wordHint } from "./words.ts";

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return text && stream.isTTY && !process.env.NO_COLOR && stream.hasColors()
    ? styleText(style, text, { validateStream: false })
    : text;
}

// Made on first use, because it takes longer than most commands do.
let graphemes: Intl.Segmenter | undefined;

/** The longest start of an unstyled line that fits in `width` columns. */
export function fit(line: string, width: number): string {
  if (/^[ -~]*$/.test(line.slice(0, width + 1))) return line.slice(0, width);
  graphemes ??= new Intl.Segmenter();
  let used = 0;
  for (const { segment, index } of graphemes.segment(line.slice(0, 16 * width))) {
    used += stringWidth(segment);
    if (used > width) return line.slice(0, index);
  }
  return line.slice(0, 16 * width);
}

export function clip(line: string, width: number): string {
  return fit(line, width) === line ? line : `${fit(line, width - 1)}…`;
}

export function indent(text: string, prefix = "  "): string {
  return text.replace(/^(?=.)/gm, prefix);
}

/** Rows in aligned columns. Cells may be styled. */
export function table(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? "")), 0),
  );
  const pad = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

export function columns(): number {
  return process.stdout.columns || 100;
}

export function titled(header: string[], rows: string[][]): string {
  return table([header.map((name) => paint("dim", name)), ...rows]);
}

/** Rows of a label and a value. */
export function labelled(rows: string[][]): string {
  return table(rows.map(([label = "", value = ""]) => [paint("dim", label), value]));
}

export function withHint({ message, ...remedy }: Remedy & { message: string; hint: string | null }): string {
  const hint = wordHint(remedy);
  return hint ? `${safe(message)}\n${paint("dim", "hint:")} ${safe(hint)}` : safe(message);
}
