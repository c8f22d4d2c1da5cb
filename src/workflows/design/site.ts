import { createHash } from "node:crypto";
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

/** A link that leads away would leave the browser's error page in the frame, so this brings the design back and says why. */
const KEEPER = `const frame = document.querySelector("iframe"), note = document.querySelector("p");
addEventListener("securitypolicyviolation", () => {
  frame.src = frame.src;
  note.hidden = false;
  setTimeout(() => (note.hidden = true), 5000);
});`;

/** No policy of a page's own keeps it from navigating away. That of a page which frames it does. */
export function frameAround({ href, origin }: URL): Served {
  const fill = "position:fixed;inset:0;width:100%;height:100%;border:0";
  const banner =
    "position:fixed;inset:auto 0 0;margin:0;padding:10px;background:#1c1e23;color:#fff;font:14px system-ui";
  const page = [
    '<!doctype html><html lang="en"><title>Design</title><meta name="viewport" content="width=device-width">',
    `<iframe title="Design" style="${fill}" src="${href.replaceAll("&", "&amp;")}"></iframe>`,
    `<p role="status" hidden style="${banner}">That link leads out of the design, which has no network.</p>`,
    `<script>${KEEPER}</script>`,
  ];
  const script = `'sha256-${createHash("sha256").update(KEEPER).digest("base64")}'`;
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src ${script}; frame-src ${origin}`;
  return reply(200, "text/html; charset=utf-8", Buffer.from(page.join("")), policy);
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
  return { status, headers: { ...headers, "cache-control": "no-store", "referrer-policy": "same-origin" }, body };
}
