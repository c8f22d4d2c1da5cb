import { logError } from "../diagnostics/log.ts";
import { isAbort, isRefusal, type Problem, toProblem } from "../model/error.ts";
import type { ErrorCode } from "../model/error-codes.ts";
import { capitalized } from "../model/wording.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { INTERNAL_ERROR, INVALID_PARAMS, RpcError } from "../runtimes/json-rpc.ts";
import type { Wording } from "./context.ts";

export const NOT_FOUND = -32002;
const AUTH_REQUIRED = -32000;
const REQUEST_CANCELLED = -32800;

const CODES: Partial<Record<ErrorCode, number>> = {
  "sign-in-required": AUTH_REQUIRED,
  "unknown-task": NOT_FOUND,
  usage: INVALID_PARAMS,
  "ambiguous-task": INVALID_PARAMS,
  "wrong-kind": INVALID_PARAMS,
  "not-a-repository": INVALID_PARAMS,
  "attachment-refused": INVALID_PARAMS,
  "choice-unavailable": INVALID_PARAMS,
  "unknown-runtime": INVALID_PARAMS,
  "runtime-required": INVALID_PARAMS,
  "no-checks": INVALID_PARAMS,
};

/** Anything thrown, without secrets, and with its hint as the person should read it. */
export function explain(error: unknown, wording: Wording): Problem {
  const problem = redactorFor().data(toProblem(error));
  return { ...problem, hint: capitalized(wording.hint(problem)) };
}

/** The message has the hint too, because that is all that most editors show. */
export function toRpcError(error: unknown, wording: Wording): RpcError {
  if (error instanceof RpcError) return error;
  if (isAbort(error)) return new RpcError(REQUEST_CANCELLED, "The session was closed. Any run goes on.");
  if (!isRefusal(error)) logError("answering an editor", error);
  const problem = explain(error, wording);
  return new RpcError(CODES[problem.code] ?? INTERNAL_ERROR, `${problem.message} ${problem.hint}`.trim(), problem);
}
