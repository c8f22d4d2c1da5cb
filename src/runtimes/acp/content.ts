import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { PromptPart } from "../adapter.ts";
import { fileAsText } from "../neutral.ts";

/** Files go as text unless the profile asks for resources: some agents lose an image that has a resource beside it. */
export function toContentBlock(part: PromptPart, embedFiles: boolean): ContentBlock {
  if (part.type === "text") return part;
  if (part.type === "image") return { type: "image", data: part.base64, mimeType: part.mimeType };
  if (!embedFiles) return { type: "text", text: fileAsText(part) };
  const uri = `belay-attachment:${part.id}/${encodeURIComponent(part.name)}`;
  return { type: "resource", resource: { uri, mimeType: part.mimeType, text: part.text } };
}

/** The blocks, with all text but the first as embedded resources. */
export function embedAfterFirst(blocks: ContentBlock[]): ContentBlock[] {
  return blocks.map((block, position) =>
    position > 0 && block.type === "text"
      ? { type: "resource", resource: { uri: `belay:part-${position}`, mimeType: "text/plain", text: block.text } }
      : block,
  );
}
