import * as z from "zod";
import { FORGE_KINDS, TOKEN_VARIABLES } from "../forges/names.ts";
import { choice, section } from "./settings-file.ts";

const forge = section({
  /** Which forge it is. */
  kind: choice(FORGE_KINDS),
  /** The address of its pages, if that is not `https://` and the host. */
  url: z
    .string()
    .refine(
      (url) => /^https?:\/\/[^@?#]+$/i.test(url) && URL.canParse(url),
      "must be the address of its pages, such as https://git.example.com.",
    )
    .transform((url) => new URL(url).href.replace(/\/+$/, ""))
    .optional(),
  /** The name of the variable that holds your token, and not the token itself. */
  token: z
    .string()
    // Most tokens would pass for a name, were small letters allowed.
    .regex(/^[A-Z_][A-Z\d_]*$/, "must be the name of a variable in capitals, and not the token itself.")
    .optional(),
});

/** By the host that a remote names. */
export const forges = z
  .record(z.string().regex(/^[\w.-]+(:\d+)?$/, "must be a host, such as git.example.com."), forge)
  .default({});

export type ForgeSettings = z.infer<typeof forges>;

/** The variables that may hold a forge's token. */
export function tokenVariables(settings: ForgeSettings): string[] {
  return [...TOKEN_VARIABLES, ...Object.values(settings).flatMap(({ token }) => token ?? [])];
}
