import type { Change } from "./task.ts";

/** What a person wrote on a line of a task's diff, and has not sent yet. */
export interface Comment {
  id: string;
  taskId: string;
  path: string;
  /** Whether `line` counts in the file as it was, or as it is. */
  side: "old" | "new";
  line: number;
  /** The last line, for a comment on several. */
  endLine: number | null;
  /** The text of those lines when the comment was written. */
  excerpt: string;
  text: string;
}

export interface ChangedFile extends Change {
  /** Its path before. */
  from: string;
  lines: { added: number; removed: number };
  /** Null if it is too large to show. */
  patch: string | null;
  /** What its lines do not show, such as a change of mode. */
  remarks: string[];
  /** For an image, its ids before and after. A side that it lacks is null. */
  images: (string | null)[] | null;
  /** Differs whenever the change does. */
  version: string;
  /** The person has marked this very version as seen. */
  viewed: boolean;
}

/** Which changes to show. The default is all of the task's. */
export interface DiffChoice {
  /** Only what this run changed. */
  run?: string | undefined;
  /** Only what has changed since this run ended. */
  since?: string | undefined;
  ignoreWhitespace?: boolean | undefined;
}

export function describeLines({ path, line, endLine }: Pick<Comment, "path" | "line" | "endLine">): string {
  return `${path}:${line}${endLine ? `-${endLine}` : ""}`;
}
