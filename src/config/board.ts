import * as z from "zod";
import { address, file, paired } from "./cluster.ts";
import { section } from "./settings-file.ts";

const DEFAULT_LISTEN = "127.0.0.1:4682";

/** The pages and their API are at the root, so a path would lead nowhere. */
function isHttpsOrigin(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, href, origin } = new URL(text);
  return protocol === "https:" && href === `${origin}/`;
}

/** Where paired devices reach the board. Without `url` they cannot. */
export const board = section({
  /** The address that a device opens: `https://` and a host, with no path. */
  url: z
    .string()
    .refine(isHttpsOrigin, "must be https:// and a host, with no path, such as https://belay.example.com.")
    .transform((text) => new URL(text).origin)
    .optional(),
  /** Where the board listens for devices, as `host:port`. The default is `127.0.0.1:4682`. */
  listen: address(DEFAULT_LISTEN),
  /** A PEM certificate with its chain, if the board itself is to serve TLS. It needs `key`. */
  certificate: file,
  /** That certificate's private key. */
  key: file,
})
  .refine(...paired)
  .refine(
    ({ url, listen, certificate }) => url || !(listen || certificate),
    "needs `url`, the address that devices open.",
  )
  .transform(({ listen = DEFAULT_LISTEN, ...rest }) => ({ ...rest, listen }))
  .prefault({});
