/** A failure with a known cause. `code` is stable; `hint` says what to do next. */
export class BelayError extends Error {
  override readonly name = "BelayError";
  readonly code: string;
  readonly hint: string;
  readonly resetsAt: string | undefined;
  /** Whether nothing was sent or changed, so that it is safe to ask again. */
  readonly refused: boolean = true;

  constructor(code: string, message: string, hint: string, options?: ErrorOptions & Pick<Problem, "resetsAt">) {
    super(message, options);
    this.code = code;
    this.hint = hint;
    this.resetsAt = options?.resetsAt;
  }
}

/** No refusal, because something was sent or changed before it. */
export class Failure extends BelayError {
  override readonly refused = false;

  /** For an error in a later step of something. `done` says what stands. */
  static after(done: string, cause: unknown): Failure {
    const { code, message, hint } = toProblem(cause);
    return new Failure(code, `${done} ${message}`, hint, { cause });
  }
}

export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}

export function isRefusal(error: unknown): error is BelayError {
  return error instanceof BelayError && error.refused;
}

export interface Problem {
  code: string;
  message: string;
  hint: string;
  /** For `usage-limit`: when the limit ends, if the agent said. */
  resetsAt?: string | undefined;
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
    const { code, message, hint, resetsAt } = error;
    return { code, message, hint, ...(resetsAt && { resetsAt }) };
  }
  const message = error instanceof Error ? error.message : String(error);
  if (/^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL|SQLITE_IOERR)/.test(errorCode(error) ?? "")) {
    return {
      code: "storage-failed",
      message: `Belay could not write to its home: ${message}.`,
      hint: "check that the disk is not full. What was already stored is intact.",
    };
  }
  return { code: "unexpected", message, hint: "run `belay doctor`." };
}

export function toError({ code, message, hint, resetsAt }: Problem): BelayError {
  return new BelayError(code, message, hint, { resetsAt });
}
