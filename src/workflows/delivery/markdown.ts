// Text from agents and users, made fit for a forge's pages. There it must mention nobody, close nothing and load nothing.

const MAX_CODE = 300;
const IS_CODE = /^[("']?`[^`]+`[)"'.,;:!?]*$/;
/** Mentions, references, links, HTML, escapes, and what would open or close a span of code. */
const ACTS = /[@#<[&`\\~]|[!%$]\w|:\/\/|www\.|\b[A-Z][A-Z\d]+-\d/i;

/** Each word that a forge would act on stands as code. A span of several words is not enough, since some read into it. */
function prose(text: string): string {
  return text.replace(/\S+/g, (word) => {
    if (IS_CODE.test(word) || !ACTS.test(word)) return word;
    const bare = word.replaceAll("`", "");
    return bare && ACTS.test(bare) ? `\`${bare}\`` : bare;
  });
}

/** As a quotation, no line of it can be a command to the forge. */
export function quoted(text: string): string {
  return prose(text.trim())
    .split(/\r\n?|\n/)
    .map((line) => `> ${line}`.trimEnd())
    .join("\n");
}

/** Within a line. */
export function phrase(text: string): string {
  return prose(text.slice(0, MAX_CODE).toWellFormed().replace(/\s+/g, " "));
}

/** For a command or a name that a person wrote. */
export function code(text: string): string {
  const line = text
    .slice(0, MAX_CODE)
    .toWellFormed()
    .replace(/[`\s]+/g, " ");
  return `\`${line.replaceAll("<!--", "< !--")}\``;
}
