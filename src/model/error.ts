import type { ErrorCode } from "./error-codes.ts";
import type { Step } from "./step.ts";

/** What a program can act on. A hint is prose. It names no flag and no operation: each front end words these itself. */
export interface Remedy {
  /** Set if one operation is the next step. The CLI shows it as a command, and the board as a button. */
  next?: Step | undefined;
  /** Set if the hint is about one field of the input, such as `newSession`. */
  option?: string | undefined;
  /** For `usage-limit` and `forge-limit`: when the limit ends, if that is known. */
  resetsAt?: string | undefined;
}

export interface Problem extends Remedy {
  /** What kind of problem it is. Codes are stable, and later releases may add more. */
  code: ErrorCode;
  /** What happened. */
  message: string;
  /** What to do about it. In the error that ends a command, it also has the command or the flag. */
  hint: string;
}

/** A failure with a known cause. `code` is stable; `hint` says what to do next. */
export class BelayError extends Error implements Problem {
  override readonly name = "BelayError";
  readonly code: ErrorCode;
  readonly hint: string;
  readonly next: Step | undefined;
  readonly option: string | undefined;
  readonly resetsAt: string | undefined;
  /** Whether nothing was sent or changed, so that it is safe to ask again. */
  readonly refused: boolean = true;

  constructor(code: ErrorCode, message: string, hint: string, options: ErrorOptions & Remedy = {}) {
    super(message, options);
    this.code = code;
    this.hint = hint;
    this.next = options.next;
    this.option = options.option;
    this.resetsAt = options.resetsAt;
  }
}

/** An error that came after something was sent or changed. */
export class Failure extends BelayError {
  override readonly refused = false;

  /** For an error in a later step of something. `done` says what has happened already. */
  static after(done: string, cause: unknown): Failure {
    const { code, message, hint, ...remedy } = toProblem(cause);
    return new Failure(code, `${done} ${message}`, hint, { ...remedy, cause });
  }
}

export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}

export function isRefusal(error: unknown): error is BelayError {
  return error instanceof BelayError && error.refused;
}

/** How one thing that Belay depends on stands. */
export interface Health {
  status: "ok" | "warning" | "problem";
  message: string;
  hint: string | null;
}

/** The `code` of a system error, or the name of an SQLite error's primary code, such as `SQLITE_BUSY`. */
export function errorCode(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const code = "sqliteCodeName" in error ? error.sqliteCodeName : "code" in error && error.code;
  return typeof code === "string" ? code : undefined;
}

/** Describes anything thrown as plain data that can be stored or printed. */
export function toProblem(error: unknown): Problem {
  if (error instanceof BelayError) {
    const { code, message, hint, next, option, resetsAt } = error;
    return { code, message, hint, ...(next && { next }), ...(option && { option }), ...(resetsAt && { resetsAt }) };
  }
  const message = error instanceof Error ? error.message : String(error);
  if (/^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL|SQLITE_IOERR)/.test(errorCode(error) ?? "")) {
    return {
      code: "storage-failed",
      message: `Belay could not write to its home: ${message}.`,
      hint: "check that the disk is not full. What was already stored is intact.",
    };
  }
  return { code: "unexpected", message, hint: "`belay doctor` may find the cause, and can write a report for a bug." };
}

/** The same error with another message, such as a redacted one. It keeps its remedy and where it was thrown. */
export function reworded(error: BelayError, message: string): BelayError {
  const copy = toError({ ...toProblem(error), message });
  copy.stack = error.stack?.replace(error.message, () => message);
  return copy;
}

export function toError({ code, message, hint, ...remedy }: Problem): BelayError {
  return new BelayError(code, message, hint, remedy);
}
