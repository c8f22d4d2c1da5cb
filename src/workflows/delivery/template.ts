// A repository's template for pull requests. Belay fills in what it knows, and ticks no box: those are a person's word.

import { type GitPlace, git, gitRecords } from "../../git/git.ts";

const MAX_TEMPLATE = 20_000;
const FRONT_MATTER = /^---\n.*?\n---\n/s;
/** What a heading must not be looked for in. */
const HIDDEN = /<!--.*?-->|^```.*?^```/gms;
const HEADING = /^(#{1,6} .*|\*\*.+\*\*:? *)$/gm;
const FOR_SUMMARY =
  /^(?!.*\b(type|kind|checklist|test|breaking)).*\b(summary|descri|what|changes|overview|purpose|motivation)/i;
const FOR_TESTS = /\b(test(s|ed|ing)?|verif\w+|validat\w+)\b/i;
const BLANK_CLOSING = /(?<=^([-*] )?)(close[sd]?|fix(e[sd])?|resolve[sd]?):? *#(?!\d).*$/im;
const TESTED = "See *What Belay verified* below.";

/** From the commit that the task started on, so that its agent has no say in it. Empty if there is none. */
export async function readTemplate(place: GitPlace, commit: string, paths: string[]): Promise<string> {
  const files = await gitRecords(place, [
    "ls-tree",
    "-r",
    "-z",
    "--format=%(objectmode) %(objectname) %(path)",
    commit,
  ]);
  for (const path of paths) {
    const [mode, blob] = files.find((file) => file.replace(/^\S+ \S+ /, "").toLowerCase() === path)?.split(" ") ?? [];
    if (!blob || !mode?.startsWith("100")) continue;
    const text = (await git(place, ["cat-file", "blob", blob])).replace(/^\ufeff|\r/g, "");
    return text.replace(FRONT_MATTER, "").slice(0, MAX_TEMPLATE).toWellFormed().trim();
  }
  return "";
}

export function fillTemplate(
  template: string,
  { summary, closing }: { summary: string; closing?: string | undefined },
): string {
  const blank = BLANK_CLOSING.exec(visible(template));
  const closed =
    closing && blank
      ? template.slice(0, blank.index) + closing + template.slice(blank.index + blank[0].length)
      : template;
  const tested = below(closed, FOR_TESTS, TESTED) ?? closed;
  const words = [summary, !blank && closing].filter(Boolean).join("\n\n");
  return ((words && below(tested, FOR_SUMMARY, words)) || `${words}\n\n${tested}`).trim();
}

/** The template with a text under the first heading that fits. Undefined if none does. */
function below(template: string, fits: RegExp, text: string): string | undefined {
  const heading = [...visible(template).matchAll(HEADING)].find(([line]) => fits.test(line));
  if (!heading) return undefined;
  const end = heading.index + heading[0].length;
  return `${template.slice(0, end)}\n\n${text}\n\n${template.slice(end).replace(/^\n+/, "")}`;
}

/** Of the same length, so that positions in it hold for the template. */
function visible(template: string): string {
  return template.replace(HIDDEN, (hidden) => "\0".repeat(hidden.length));
}
