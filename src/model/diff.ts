import type { Change } from "./task.ts";

/** What a person wrote on a line of a task's diff, and has not sent yet. */
export interface Comment {
  id: string;
  taskId: string;
  path: string;
  /** Whether `line` counts in the file as it was, or as it is. */
  side: "old" | "new";
  line: number;
  /** The text of that line when the comment was written. */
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
  /** Differs whenever the change does. */
  version: string;
  /** The person has marked this very version as seen. */
  viewed: boolean;
}
