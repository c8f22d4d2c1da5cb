import { unescape as decodePath } from "node:querystring";
import { getMimeType } from "hono/utils/mime";
import type { Repository } from "../../git/repository.ts";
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

/** One file of a tree, by its path in an address. The agent's browser and the person's get the very same. */
export async function serveFile(repository: Repository, tree: string, written: string): Promise<Served> {
  const path = decodePath(written).replace(/(?<=^|\/)$/, "index.html");
  const file = (await plainFiles(repository, tree)).find((each) => each.path === path);
  if (!file) return plainReply(404, "The design has no such file.");
  if (file.bytes > MAX_FILE_BYTES) return plainReply(413, "The file is larger than 20 MiB.");
  const [body = Buffer.alloc(0)] = await readFiles(repository, [file]);
  return reply(200, getMimeType(path) ?? "application/octet-stream", body);
}

function reply(status: number, type: string, body: Buffer): Served {
  const headers = { "content-type": type, "content-security-policy": POLICY, "x-content-type-options": "nosniff" };
  return { status, headers: { ...headers, "cache-control": "no-store", "referrer-policy": "no-referrer" }, body };
}
