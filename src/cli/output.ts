import { once } from "node:events";
import type { Problem } from "../model/error.ts";
import { escapeUnprintable, safe } from "../model/wording.ts";
import { paint } from "./text.ts";

export const EXIT = { done: 0, failed: 1, refused: 2, recoveryRequired: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export interface Flags {
  json?: boolean;
}

/** Waits for a slow reader, so that a long journal never piles up in memory. */
export async function write(output: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(output)) await once(process.stdout, "drain");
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
  process.stderr.write(`${text}\n`);
}

export function warn(message: string): void {
  note(`${paint("yellow", "warning:", process.stderr)} ${safe(message)}`);
}

export function renderProblem({ message, hint }: Problem, stream: NodeJS.WriteStream): string {
  const lines = [`${paint("red", "error:", stream)} ${safe(message).replaceAll("\n", "\n       ")}`];
  return [...lines, ...(hint ? [`  ${paint("dim", "hint:", stream)} ${safe(hint)}`] : [])].join("\n");
}

export function canPrompt(flags: Flags): boolean {
  return !flags.json && process.stdin.isTTY === true && process.stdout.isTTY === true;
}
