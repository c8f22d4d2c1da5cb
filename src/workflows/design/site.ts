import { unescape as decodePath } from "node:querystring";
import { getMimeType } from "hono/utils/mime";
import type { GitPlace } from "../../git/git.ts";
import { plainFiles, readFiles } from "../../git/tree-files.ts";

const MAX_FILE_BYTES = 20 * 1024 * 1024;
const TEXT = "text/plain; charset=utf-8";

/** A page may run whatever it holds, and may load nothing else, open no window and start no download. */
const POLICY = [
  "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:",
  "form-action 'self'",
  "worker-src blob:",
  "sandbox allow-scripts allow-forms allow-modals allow-same-origin",
].join("; ");

export interface Served {
  status: number;
  headers: Record<string, string>;
  body: Buffer;
}

export function plainReply(status: number, text: string): Served {
  return reply(status, TEXT, Buffer.from(text));
}

/** No policy of a page's own keeps it from navigating away. That of a page which frames it does. */
export function frameAround({ href, origin }: URL): Served {
  const style = "position:fixed;inset:0;width:100%;height:100%;border:0";
  const page = `<!doctype html><html lang="en"><title>Design</title><meta name="viewport" content="width=device-width"><iframe title="Design" style="${style}" src="${href.replaceAll("&", "&amp;")}"></iframe>`;
  return reply(
    200,
    "text/html; charset=utf-8",
    Buffer.from(page),
    `default-src 'none'; style-src 'unsafe-inline'; frame-src ${origin}`,
  );
}

/** One file of a tree, by its path in an address. The agent's browser and the person's get the very same. */
export async function serveFile(place: GitPlace, tree: string, written: string): Promise<Served> {
  const path = decodePath(written).replace(/(?<=^|\/)$/, "index.html");
  const file = (await plainFiles(place, tree)).find((each) => each.path === path);
  if (!file) return plainReply(404, "The design has no such file.");
  if (file.bytes > MAX_FILE_BYTES) return plainReply(413, "The file is larger than 20 MiB.");
  const [body = Buffer.alloc(0)] = await readFiles(place, [file]);
  return reply(200, getMimeType(path) ?? "application/octet-stream", body);
}

function reply(status: number, type: string, body: Buffer, policy = POLICY): Served {
  const headers = { "content-type": type, "content-security-policy": policy, "x-content-type-options": "nosniff" };
  return { status, headers: { ...headers, "cache-control": "no-store", "referrer-policy": "no-referrer" }, body };
}
