import { createRequire } from "node:module";
import { dirname } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";

/** The board's own files. They hold nothing of the home, so they need no token. */
export function createPages(): Hono {
  const page = createRequire(import.meta.url).resolve("#board");
  return new Hono()
    .get("/assets/*", cached("max-age=31536000, immutable"), serveStatic({ root: dirname(page) }), (context) =>
      context.notFound(),
    )
    .get("*", cached("no-cache"), serveStatic({ path: page }));
}

function cached(rule: string): MiddlewareHandler {
  return async (context, next) => {
    await next();
    if (context.res.ok) context.header("cache-control", rule);
  };
}
