import type { AttachmentSource } from "../../model/options.ts";
import type { Store } from "../../store/store.ts";
import { readAttachments, withEarlier } from "../../tasks/attachments.ts";
import { transcriptOf } from "./prompts.ts";
import { attachedIn, messagesOf } from "./view.ts";

/** The attachments of a task that comes from a discussion: its own, what was said, and what was shown there. */
export function handOver(store: Store, discussionId: string, own: AttachmentSource[] = []): AttachmentSource[] {
  const said = { name: "discussion.txt", content: Buffer.from(transcriptOf(messagesOf(store, discussionId))) };
  const all = withEarlier(readAttachments([...own, said]), attachedIn(store, discussionId));
  return all.map(({ attachment: { name }, content }) => ({ name, content }));
}
