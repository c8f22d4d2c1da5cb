// Belay's own errors and traces. Each process has one log, with one JSON record a line.
import { appendFileSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, toProblem } from "../model/error.ts";
import { entriesOf } from "../process/paths.ts";
import type { Redactor } from "../secrets/redactor.ts";

const MAX_LOG_BYTES = 1024 * 1024;
const MAX_CAUSES = 5;

export interface LoggedError {
  at: string;
  /** What Belay was doing. */
  during: string;
  /** The error, then each of its causes. */
  errors: { name: string; code: string | undefined; message: string; stack: string[] }[];
}

interface Log {
  file: string;
  redactor(): Redactor;
  /** Takes traces in place of the file. */
  terminal?: NodeJS.WritableStream;
}

let log: Log | undefined;
const redactors = new Map<string, Redactor>();

export const IS_TRACING = process.env.BELAY_DEBUG === "1";

export function logsFolder(home: string): string {
  return join(home, "logs");
}

/** Without a run, the log that commands and the board share. */
export function logFile(home: string, run?: { taskId: string; id: string }): string {
  return join(logsFolder(home), run ? `${run.taskId}-${run.id}.log` : "belay.log");
}

/** Nothing is logged before this, so a program that uses the library writes no log of its own. */
export function openLog(next: Log): void {
  log = next;
}

/** A run, a probe or a task knows more secrets than the environment shows. Each `source` has its latest redactor. */
export function redactLogWith(source: string, redactor: Redactor): void {
  redactors.set(source, redactor);
}

function redacted<T>({ redactor }: Log, record: T): T {
  return [redactor(), ...redactors.values()].reduce((masked, each) => each.report(masked), record);
}

export function logError(during: string, error: unknown): void {
  const errors: LoggedError["errors"] = [];
  for (let next = error; next !== undefined && errors.length < MAX_CAUSES; next = (next as Error | null)?.cause) {
    const { name = "Error", stack = "", message = String(next) } = next instanceof Error ? next : {};
    // A message can have lines that look like frames.
    const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^ {4}at ).*/gm);
    errors.push({ name, code: errorCode(next), message, stack: frames ?? [] });
  }
  append({ during, errors });
}

/** `describe` is called only with BELAY_DEBUG=1. */
export function trace(describe: () => string): void {
  if (!IS_TRACING || !log) return;
  if (log.terminal) log.terminal.write(`debug: ${JSON.stringify(redacted(log, describe())).slice(1, -1)}\n`);
  else append({ trace: describe() });
}

/** A handler for an error that is expected and does no harm, for this reason. Only a trace shows it. */
export function ignore(reason: string): (error?: unknown) => undefined {
  return (error) => void (error && trace(() => `ignored, because ${reason}: ${toProblem(error).message}`));
}

/** A handler for an error that must not stop what is going on, and that someone may have to look into. */
export function logged(during: string): (error: unknown) => undefined {
  return (error) => void logError(during, error);
}

function append(record: object): void {
  if (!log) return;
  const { file } = log;
  try {
    // Not recursive: a home that was deleted must stay so.
    if (!statSync(dirname(file), { throwIfNoEntry: false })) mkdirSync(dirname(file), { mode: 0o700 });
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(file, `${file}.old`);
    const line = JSON.stringify({ at: new Date().toISOString(), ...redacted(log, record) });
    appendFileSync(file, `${line}\n`, { mode: 0o600 });
  } catch {
    // The disk is full or the home is gone, and there is nowhere else to say so.
  }
}

export function removeLogs(home: string, taskId: string): void {
  for (const { name } of entriesOf(logsFolder(home)))
    if (name.startsWith(`${taskId}-`)) rmSync(join(logsFolder(home), name), { force: true });
}
