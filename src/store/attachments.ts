import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BelayError } from "../model/error.ts";
import type { Attachment } from "../model/manifest.ts";
import { privatePath } from "./paths.ts";
import type { Store } from "./store.ts";

export function sha256(content: Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

const FOLDER = "attachments";

const pathOf = (store: Store, taskId: string, hash: string): string => join(privatePath(store, taskId), FOLDER, hash);

/** Kept exact and read-only, outside the worktree, under its own hash. */
export function storeAttachment(store: Store, taskId: string, content: Buffer): void {
  const path = pathOf(store, taskId, sha256(content));
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.${process.pid}`, content, { mode: 0o400, flush: true });
  renameSync(`${path}.${process.pid}`, path);
}

/** Refuses content that is no longer what was attached. */
export function readAttachment(store: Store, taskId: string, attachment: Attachment): Buffer {
  const path = pathOf(store, taskId, attachment.sha256);
  const content = existsSync(path) ? readFileSync(path) : undefined;
  if (content && sha256(content) === attachment.sha256) return content;
  const message = `Belay's copy of the attachment ${attachment.name} has changed or is gone, so nothing was sent.`;
  throw new BelayError("attachment-altered", message, "send the message again, and attach the file.", {
    option: "attachments",
  });
}

/** A task's private files, but for its attachments. */
export function allButAttachments(store: Store, taskId: string): string[] {
  const folder = privatePath(store, taskId);
  if (!existsSync(join(folder, FOLDER))) return [folder];
  return readdirSync(folder).flatMap((name) => (name === FOLDER ? [] : join(folder, name)));
}
