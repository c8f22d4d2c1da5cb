import type { Duplex } from "node:stream";

/** Each direction ends by itself, so a client that has finished writing still gets its answer. */
export function splice(client: Duplex, server: Duplex): void {
  for (const [from, to] of [
    [client, server],
    [server, client],
  ] as const) {
    from.pipe(to);
    if (from.destroyed) to.destroy();
    from.once("close", () => from.readableEnded || to.destroy());
  }
}
