const MIN_BLOCK = 1000;
const MAX_BLOCK = 4000;
const LINE = new RegExp(`[^\\n]{0,${MAX_BLOCK}}\\n|[^\\n]{1,${MAX_BLOCK}}`, "gu");
const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)/s;

export interface Block {
  /** The line that opens a code fence which an earlier block left open, or nothing. */
  lead: string;
  text: string;
}

/**
 * Cuts Markdown into blocks that can be parsed apart, between paragraphs where it can. Only the last can still change
 * as text is added, so a long answer is never parsed again as a whole, and only the part on screen at all.
 */
export function splitBlocks({ lead, text }: Block): Block[] {
  const blocks: Block[] = [];
  let block = { lead, text: "" };
  let fence = lead.trim();
  let afterBlank = false;
  for (const [line] of text.matchAll(LINE)) {
    const { length } = block.text;
    const paragraph = !fence && afterBlank && /^\S/.test(line);
    if (length >= MAX_BLOCK || (paragraph && length >= MIN_BLOCK)) {
      blocks.push(block);
      block = { lead: fence && `${fence}\n`, text: "" };
    }
    block.text += line;
    afterBlank = line.trim() === "";
    const [, marks, rest] = FENCE.exec(line) ?? [];
    if (marks && !fence) fence = marks;
    else if (marks?.startsWith(fence) && !rest?.trim()) fence = "";
  }
  return [...blocks, block];
}
