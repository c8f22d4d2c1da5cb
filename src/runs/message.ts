import type { Attachment } from "../model/manifest.ts";
import type { PromptPart } from "../runtimes/adapter.ts";
import { readAttachment } from "../store/attachments.ts";
import { readHeldInput } from "../store/held.ts";
import type { RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { Message } from "./port.ts";

/** A run's prompt exactly as it was written, then its attachments, each checked against its hash. */
export function readMessage(store: Store, run: RunRecord): Message {
  const { text, secrets } = readHeldInput(store, run);
  const attached = (run.manifest?.attachments ?? []).map((attachment) =>
    toPart(attachment, readAttachment(store, run.taskId, attachment)),
  );
  return { parts: [{ type: "text", text }, ...attached], secrets };
}

function toPart({ name, mimeType, sha256 }: Attachment, content: Buffer): PromptPart {
  if (mimeType.startsWith("image/")) return { type: "image", name, mimeType, base64: content.toString("base64") };
  return { type: "file", id: sha256.slice(0, 16), name, mimeType, text: new TextDecoder().decode(content) };
}
