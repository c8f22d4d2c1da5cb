import { once } from "node:events";
import { BelayError, type Problem } from "../model/error.ts";
import type { RunState } from "../model/task.ts";
import { escapeUnprintable, safe } from "../model/wording.ts";
import { screen } from "./screen.ts";
import { paint } from "./text.ts";
import { wordHint } from "./words.ts";

export const EXIT = { done: 0, failed: 1, refused: 2, recoveryRequired: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

const EXIT_CODES: Partial<Record<RunState, ExitCode>> = {
  failed: EXIT.failed,
  interrupted: EXIT.interrupted,
  "recovery-required": EXIT.recoveryRequired,
};

export function exitCodeFor(state: RunState | undefined): ExitCode {
  return (state && EXIT_CODES[state]) ?? EXIT.done;
}

export interface Flags {
  json?: boolean;
}

/** For flags that would do nothing. `why` completes "--flag …". */
export function refuseFlags<Given extends object>(
  flags: Given,
  names: readonly (keyof Given & string)[],
  why: string,
): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new BelayError("usage", `--${given} ${why}.`, "`--help` lists what goes together.");
}

/** Waits for a slow reader, so that a long journal never piles up in memory. */
export async function write(output: string | Uint8Array, stream: NodeJS.WriteStream = process.stdout): Promise<void> {
  screen?.erase();
  if (!stream.write(output)) await once(stream, "drain");
}

export function jsonLine(value: unknown, spaces?: number): string {
  return `${escapeUnprintable(JSON.stringify(value, null, spaces))}\n`;
}

/** A command's result, for a script or for a person. */
export async function print<T>(flags: Flags, value: T, render: (value: T) => string): Promise<ExitCode> {
  await write(flags.json ? jsonLine(value, process.stdout.isTTY ? 2 : undefined) : `${render(value)}\n`);
  return EXIT.done;
}

/** Progress, which is no part of the result. */
export function note(text: string): void {
  screen?.erase();
  process.stderr.write(`${text}\n`);
}

export function warn(message: string): void {
  note(`${paint("yellow", "warning:", process.stderr)} ${safe(message)}`);
}

export function renderProblem(problem: Problem, stream: NodeJS.WriteStream): string {
  const hint = wordHint(problem);
  const lines = [`${paint("red", "error:", stream)} ${safe(problem.message).replaceAll("\n", "\n       ")}`];
  return [...lines, ...(hint ? [`  ${paint("dim", "hint:", stream)} ${safe(hint)}`] : [])].join("\n");
}

export function canPrompt(flags: Flags): boolean {
  return !flags.json && process.stdin.isTTY === true && process.stdout.isTTY === true;
}
