import { createServer, type IncomingMessage } from "node:http";
import { isOwnHost } from "../../model/sandbox.ts";
import { homeOf } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { serveAt } from "../preview/address.ts";
import { frameAround, plainReply, type Served, serveFile } from "./site.ts";

const IDLE_MS = 60 * 60_000;

/** Serves each revision of a design under its number, on an origin of its own, until nobody has looked for an hour. */
export async function serveCanvas(run: Supervised): Promise<undefined> {
  let visited = performance.now();
  const answer = async ({ url = "", headers }: IncomingMessage): Promise<Served> => {
    if (!isOwnHost(headers.host)) return plainReply(403, "The canvas answers only at its own address.");
    const revisions = homeOf(run).revisions();
    const [, number, path = ""] = /^\/(\d+)\/([^?]*)/.exec(url) ?? [];
    const revision = revisions[Number(number) - 1];
    // A path from the top, such as /about.html, means that of the revision in which it stands.
    const [, from] = /^http:\/\/localhost:\d+\/(\d+)\//.exec(headers.referer ?? "") ?? [];
    if (from && from !== number)
      return { ...plainReply(307, ""), headers: { location: `/${from}${revision ? `/${path}` : url}` } };
    // The frame has the machine's other name, so that the page in it cannot script the one around it.
    const inner = headers.host?.replace("127.0.0.1", "localhost");
    if (revision && inner !== headers.host && headers["sec-fetch-mode"] === "navigate")
      return frameAround(new URL(`http://${inner}${url}`));
    if (revision) return serveFile(run.worktree, revision.tree, path);
    if (url !== "/" || revisions.length === 0) return plainReply(404, "The design has no such revision.");
    return { ...plainReply(307, ""), headers: { location: `/${revisions.length}/` } };
  };
  const server = createServer((request, response) => {
    visited = performance.now();
    answer(request).then(
      ({ status, headers, body }) => response.writeHead(status, headers).end(body),
      () => response.destroy(),
    );
  });
  await serveAt(run, server, () => performance.now() - visited > IDLE_MS);
}
