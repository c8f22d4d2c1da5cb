import * as z from "zod";
import { duration, onOrOff, section } from "./settings-file.ts";

export const file = z.string().min(1, "must not be empty.").optional();

export function isHostAndPort(text: string): boolean {
  return /^([\w.-]+|\[[\da-f:.]+\]):\d+$/i.test(text) && URL.canParse(`tcp://${text}`);
}

export const address = (example: string): z.ZodOptional<z.ZodString> =>
  z.string().refine(isHostAndPort, `must be host:port, such as ${example}.`).optional();

export const paired = [
  ({ certificate, key }: { certificate?: string; key?: string }): boolean => !certificate === !key,
  "needs both `certificate` and `key`, or neither.",
] as const;

export const cluster = section({
  /** Temporal's address, as `host:port`. Setting it turns remote runs on. */
  temporal: address("localhost:7233"),
  /** The Temporal namespace. Workers learn it from the board. */
  namespace: z.string().min(1, "must not be empty.").default("default"),
  /** Whether to reach Temporal over TLS. `TEMPORAL_API_KEY`, `ca` or `certificate` also turns that on. */
  tls: onOrOff,
  /** The certificate of the authority that signed Temporal's. */
  ca: file,
  /** A client certificate for Temporal. It needs `key`. */
  certificate: file,
  /** That certificate's private key. */
  key: file,
  /** How long a worker may be silent before its run counts as lost. It must be at least `2s`. */
  lease: duration("60s").refine((ms) => ms >= 2000, "must be at least 2s."),
  /** An address of the board's for workers, where it serves their routes and nothing else. */
  api: section({
    /** Where it listens, as `host:port`. */
    listen: address("0.0.0.0:4681"),
    /** Its TLS certificate. It needs `key`. */
    certificate: file,
    /** That certificate's private key. */
    key: file,
    /** Allows it to listen beyond loopback without TLS. */
    insecure: onOrOff,
  })
    .refine(...paired)
    .prefault({}),
})
  .refine(...paired)
  .prefault({});
