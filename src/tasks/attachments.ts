import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { BelayError, errorCode } from "../model/error.ts";
import type { Attachment } from "../model/manifest.ts";
import type { AttachmentSource } from "../model/options.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { isCredentialFile } from "../secrets/variables.ts";
import { readAttachment, sha256 } from "../store/attachments.ts";
import { type RunRecord, turnOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";

const MIB = 1024 * 1024;
const LIMITS = { files: 10, total: 20 * MIB, image: 10 * MIB, text: 2 * MIB };

/** By their first bytes, because a name says nothing of what a model will be given. */
const IMAGES: [RegExp, string][] = [
  [/^89504e470d0a1a0a/, "image/png"],
  [/^ffd8ff/, "image/jpeg"],
  [/^52494646.{8}57454250/, "image/webp"],
];

export interface Attached {
  attachment: Attachment;
  content: Buffer;
}

function refusal(message: string, hint: string): BelayError {
  return new BelayError("attachment-refused", message, hint);
}

/** Reads the files for one message. One that cannot be taken refuses them all. */
export function readAttachments(sources: AttachmentSource[] = []): Attached[] {
  if (sources.length > LIMITS.files)
    throw refusal(`A message takes at most ${LIMITS.files} attachments.`, "send the rest in a follow-up.");
  const attached = sources.map((source) =>
    typeof source === "string"
      ? examine(source, () => readFile(source))
      : examine(source.name, () => Buffer.from(source.content)),
  );
  if (bytesOf(attached) > LIMITS.total)
    throw refusal("A message takes at most 20 MiB of attachments.", "send some in a follow-up.");
  return attached;
}

/** Those of an earlier run, to be sent again. */
export function attachedTo(store: Store, run: RunRecord): Attached[] {
  return (turnOf(run)?.attachments ?? []).map((attachment) => ({
    attachment,
    content: readAttachment(store, run.taskId, attachment),
  }));
}

/** Adds as many of the earlier ones as a message takes. A new one replaces an earlier one of its name. */
export function withEarlier(attached: Attached[], earlier: Attached[]): Attached[] {
  const all = [...attached];
  for (const next of earlier) {
    const replaced = attached.some(({ attachment }) => attachment.name === next.attachment.name);
    if (!replaced && all.length < LIMITS.files && bytesOf(all) + next.content.length <= LIMITS.total) all.push(next);
  }
  return all;
}

/** As a run's record names them. */
export function listAttachments(attached: Attached[], redactor: Redactor): Attachment[] {
  return attached.map(({ attachment }) => ({
    ...attachment,
    name: redactor.finds(attachment.name) ? "attachment" : attachment.name,
  }));
}

function bytesOf(attached: Attached[]): number {
  return attached.reduce((sum, { content }) => sum + content.length, 0);
}

/** A text of Belay's own making. */
export function attachText(name: string, text: string): Attached {
  const content = Buffer.from(text);
  return { attachment: { name, mimeType: "text/plain", bytes: content.length, sha256: sha256(content) }, content };
}

function tooLarge(path: string): BelayError {
  return refusal(`${path} is past the limit: 10 MiB for an image, 2 MiB for text.`, "attach a smaller part.");
}

function readFile(path: string): Buffer {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw refusal(`${path} is not a file.`, "check the path.");
    if (stats.size > LIMITS.image) throw tooLarge(path);
    return readFileSync(path);
  } catch (error) {
    if (error instanceof BelayError) throw error;
    throw refusal(`${path} cannot be read (${errorCode(error)}).`, "check the path.");
  }
}

function examine(path: string, read: () => Buffer): Attached {
  const name = basename(path);
  if (isCredentialFile(name))
    throw refusal(`${path} is named like a file of credentials.`, "attach a copy without them.");
  const content = read();
  const mimeType = IMAGES.find(([start]) => start.test(content.toString("hex", 0, 12)))?.[1];
  if (!mimeType && (!isUtf8(content) || content.includes(0) || content.toString("latin1", 0, 5) === "%PDF-")) {
    throw refusal(`${path} is neither UTF-8 text nor a PNG, JPEG or WebP image.`, "convert it to one of those.");
  }
  if (content.length > (mimeType ? LIMITS.image : LIMITS.text)) throw tooLarge(path);
  return {
    attachment: { name, mimeType: mimeType ?? "text/plain", bytes: content.length, sha256: sha256(content) },
    content,
  };
}
