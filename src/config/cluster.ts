import * as z from "zod";
import { choice, duration, section } from "./settings-file.ts";

export const file = z.string().min(1, "must not be empty.").optional();
const yesOrNo = choice(["true", "false"])
  .transform((word) => word === "true")
  .prefault("false");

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
  temporal: address("localhost:7233"),
  namespace: z.string().min(1, "must not be empty.").default("default"),
  tls: yesOrNo,
  ca: file,
  certificate: file,
  key: file,
  lease: duration("60s").refine((ms) => ms >= 2000, "must be at least 2s."),
  api: section({ listen: address("0.0.0.0:4681"), certificate: file, key: file, insecure: yesOrNo })
    .refine(...paired)
    .prefault({}),
})
  .refine(...paired)
  .prefault({});
