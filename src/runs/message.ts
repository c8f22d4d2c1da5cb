import type { Attachment } from "../model/manifest.ts";
import type { PromptPart } from "../runtimes/adapter.ts";
import { readAttachment } from "../store/attachments.ts";
import { readHeldInput } from "../store/held.ts";
import { type RunRecord, turnOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { Message } from "./port.ts";

/** A run's prompt exactly as it was written, then its attachments, each checked against its hash. */
export function readMessage(store: Store, run: RunRecord): Message {
  const { text, secrets } = readHeldInput(store, run);
  return { parts: [{ type: "text", text }, ...attachedTo(store, run)], secrets };
}

/**
 * The messages that came before `run`, in turns that were stopped. Null if one was erased for holding a secret,
 * or if nobody knows what became of it: only a person sends that again.
 */
export function readRecap(store: Store, cutOff: RunRecord[], run: RunRecord): PromptPart[] | null {
  const earlier = [...new Map(cutOff.map((each) => [each.prompt, each])).values()].filter(
    ({ prompt }) => prompt !== run.prompt,
  );
  if (earlier.some(({ promptIsExact, outcome }) => !promptIsExact || outcome?.state === "recovery-required"))
    return null;
  return earlier.flatMap((each) => [
    { type: "text", text: `Before that, the user wrote this. Work on it began, and was cut off:\n\n${each.prompt}` },
    ...attachedTo(store, each),
  ]);
}

function attachedTo(store: Store, run: RunRecord): PromptPart[] {
  return (turnOf(run)?.attachments ?? []).map((attachment) =>
    toPart(attachment, readAttachment(store, run.taskId, attachment)),
  );
}

function toPart({ name, mimeType, sha256 }: Attachment, content: Buffer): PromptPart {
  if (mimeType.startsWith("image/")) return { type: "image", name, mimeType, base64: content.toString("base64") };
  return { type: "file", id: sha256.slice(0, 16), name, mimeType, text: new TextDecoder().decode(content) };
}
