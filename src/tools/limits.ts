const MIB = 1024 * 1024;

export const MAX_INPUT_BYTES = MIB;
/** One message from a server, and also its whole list of tools. */
export const MAX_MESSAGE_BYTES = 8 * MIB;
export const CALL_LIMIT_MS = 30 * 60_000;

export function tooLarge(what: string, limit: number): string {
  return `${what} is larger than the limit of ${limit / MIB} MiB`;
}
