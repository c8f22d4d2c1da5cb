import type { Context, MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { BelayError } from "../model/error.ts";
import { isOwnHost } from "../model/sandbox.ts";
import { isSameSecret } from "../secrets/tokens.ts";

const SELF = ["'self'"];
const NONE = ["'none'"];

/** A design's canvas is served on loopback, which on a device is another machine. */
export const securityHeaders = ({ framesCanvas }: { framesCanvas: boolean }): MiddlewareHandler =>
  secureHeaders({
    strictTransportSecurity: false,
    xFrameOptions: "DENY",
    contentSecurityPolicy: {
      defaultSrc: NONE,
      // The diff's highlighter is WebAssembly, and colours its tokens inline. A style has nowhere to send anything.
      scriptSrc: [...SELF, "'wasm-unsafe-eval'"],
      styleSrc: [...SELF, "'unsafe-inline'"],
      // The two sides of a changed image come with the token, which no address carries.
      imgSrc: [...SELF, "blob:"],
      fontSrc: SELF,
      connectSrc: SELF,
      frameSrc: framesCanvas ? ["http://127.0.0.1:*"] : NONE,
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
    },
  });

export const requireOwnOrigin: MiddlewareHandler = (context, next) => {
  const { host = "", origin = `http://${host}` } = context.req.header();
  if (isOwnHost(host) && origin === `http://${host}`) return next();
  throw new BelayError("forbidden", "The board answers only its own pages.", "open the address that it printed.");
};

export function bearerOf({ req }: Context): string {
  return /^Bearer (.*)$/i.exec(req.header("authorization") ?? "")?.[1] ?? "";
}

/** The ticket stands in for the token once, and only to fetch it. */
export function requireToken(token: string, ticket: string): MiddlewareHandler {
  let unspent = true;
  return (context, next) => {
    const given = bearerOf(context);
    if (isSameSecret(given, token)) return next();
    if (unspent && context.req.path === "/api/token" && isSameSecret(given, ticket)) {
      unspent = false;
      return next();
    }
    context.header("www-authenticate", "Bearer");
    const hint = "send `Authorization: Bearer` with the one in the address that `belay board` printed.";
    throw new BelayError("unauthorized", "The request has no valid token.", hint);
  };
}
