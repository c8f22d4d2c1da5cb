/** A failure with a known cause. `code` is stable; `hint` says what to do next. */
export class BelayError extends Error {
  override readonly name = "BelayError";
  readonly code: string;
  readonly hint: string;

  constructor(code: string, message: string, hint: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.hint = hint;
  }
}

export interface Problem {
  code: string;
  message: string;
  hint: string;
}

/** How one thing that Belay depends on stands. */
export interface Verdict {
  status: "ok" | "warning" | "problem";
  message: string;
  hint: string | null;
}

/** The `code` of a system or SQLite error. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Describes anything thrown as plain data that can be stored or printed. */
export function toProblem(error: unknown): Problem {
  if (error instanceof BelayError) return { code: error.code, message: error.message, hint: error.hint };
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
