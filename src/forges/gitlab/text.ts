// What GitLab reads into a title or a text.

const DRAFT_PREFIX = /^(?:\s*(?:draft:|\[draft\]|\(draft\)))+\s*/i;
const MAX_TITLE = 255;

export function withoutDraftPrefix(title: string): string {
  return title.replace(DRAFT_PREFIX, "");
}

export function titleFor(title: string, isDraft: boolean): string {
  return [...`${isDraft ? "Draft: " : ""}${withoutDraftPrefix(title)}`].slice(0, MAX_TITLE).join("");
}

/**
 * GitLab runs a line such as `/merge` as a quick action, with the user's rights, and the text may be an agent's. A space
 * before it prevents that, and does little harm in a code block, so nothing depends on parsing Markdown as GitLab does.
 * The first line gets a backslash, which survives trimming.
 */
export function escapeQuickActions(text: string): string {
  return text
    .replaceAll("\r", "")
    .replace(/^(\s*)(?=\/\w+(?:\s|$))/, "$1\\")
    .replace(/\n(?=\/\w+(?:\s|$))/g, "\n ");
}

/** So that a text reads back as it was written. */
export function unescapeQuickActions(text: string): string {
  return text.replace(/^(\s*)\\(?=\/\w+(?:\s|$))/, "$1").replace(/\n (?=\/\w+(?:\s|$))/g, "\n");
}
