import type { Change } from "../model/task.ts";

/** One file's part of a unified diff. */
export interface FilePatch extends Change {
  /** Its path before. */
  from: string;
  text: string;
  added: string[];
  removed: string[];
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** A line of content starts with a sign or a space, so none can pass for a header. */
export function splitPatch(patch: string): FilePatch[] {
  return patch
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map(parsePatch);
}

export function parsePatch(text: string): FilePatch {
  const lines = text.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const header = lines.splice(0, firstHunk < 0 ? lines.length : firstHunk);
  const field = (name: string): string | undefined =>
    header.find((line) => line.startsWith(`${name} `))?.slice(name.length + 1);
  // Unless it was renamed, the line has the same name twice.
  const names = field("diff --git") ?? "";
  const twice = unquote(names.slice(0, (names.length - 1) / 2)).slice("a/".length);
  const [from = twice, path = twice] = [field("rename from"), field("rename to")].map((name) => name && unquote(name));
  const signed = (sign: string): string[] => lines.flatMap((line) => (line[0] === sign ? line.slice(1) : []));
  const status = field("new file")
    ? "added"
    : field("deleted file")
      ? "deleted"
      : from === path
        ? "modified"
        : "renamed";
  return { path, from, status, text, added: signed("+"), removed: signed("-") };
}

function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}
