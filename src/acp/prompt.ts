import { basename, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { AttachmentSource } from "../model/options.ts";
import { contains, realPath } from "../process/paths.ts";
import type { PromptBlock } from "./params.ts";

export interface Message {
  prompt: string;
  attachments: AttachmentSource[];
}

/**
 * A prompt's blocks as a text and its attachments. The agent works in a worktree, so a file in one of `checkouts` is
 * named by its path in the repository. No link is read: that would show the agent what its sandbox hides.
 */
export function readMessage(blocks: PromptBlock[], checkouts: string[]): Message {
  const attachments: AttachmentSource[] = [];
  let prompt = "";
  const add = (text: string, gap: string): void => {
    const isApart = prompt === "" || /\s/.test(prompt.slice(-1)) || /^(\s|[.,;:?!)]|$)/.test(text);
    prompt += isApart ? text : gap + text;
  };
  for (const [position, block] of blocks.entries()) {
    if (block.type === "text") add(block.text, blocks[position - 1]?.type === "text" ? "\n\n" : " ");
    else if (block.type === "resource_link") add(`\`${locate(block.uri, checkouts).join("")}\``, " ");
    else if (block.type === "image") {
      const name = `image-${attachments.length + 1}.${/^image\/(\w+)/.exec(block.mimeType)?.[1] ?? "png"}`;
      attachments.push({ name, content: Buffer.from(block.data, "base64") });
    } else {
      const { resource } = block;
      const [path, lines] = locate(resource.uri, checkouts);
      const content = "text" in resource ? Buffer.from(resource.text) : Buffer.from(resource.blob, "base64");
      attachments.push({ name: basename(path).slice(0, 200) || "attachment", content });
      add(`\`${path}${lines}\``, " ");
    }
  }
  return { prompt: prompt.trim() === "" && attachments.length > 0 ? "See what is attached." : prompt, attachments };
}

/** A path and its fragment, such as `#L3:9`. What is not a local file keeps its address. */
function locate(uri: string, checkouts: string[]): [path: string, fragment: string] {
  try {
    const url = new URL(uri);
    const path = fileURLToPath(url);
    for (const each of [path, realPath(path) ?? path]) {
      const checkout = checkouts.find((folder) => contains(folder, each));
      if (checkout) return [relative(checkout, each) || ".", url.hash];
    }
    return [path, url.hash];
  } catch {
    return [uri, ""];
  }
}
