import type * as z from "zod";
import type { Caller, Right } from "../model/actor.ts";
import type { Store } from "../store/store.ts";

export type Route = `${"GET" | "POST" | "PUT" | "DELETE"} /${string}`;

/** The headings of `belay --help`, in order. */
export const GROUPS = [
  "Start work",
  "Follow it",
  "Gather evidence",
  "Deliver",
  "Discuss, preview and design",
  "Decide",
  "Run on other machines",
  "Set up",
] as const;

interface Example {
  /** A line for a shell, whose first command is this one. */
  line: string;
  does: string;
}

export interface Usage {
  group: (typeof GROUPS)[number];
  /** The fields that are given by position, as in `<task> [prompt]`. */
  arguments?: string;
  /** For its help, after the flags. */
  more?: string;
  examples: [Example, ...Example[]];
  /** What it prints as JSON. The reference describes each of the model's types that is named here in backticks. */
  json: string;
}

type Fields<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** One thing that Belay can be asked to do. Every front end comes from these. */
export interface Operation<
  Shape extends z.ZodRawShape = z.ZodRawShape,
  Output = unknown,
  At extends Route | undefined = Route | undefined,
> {
  summary: string;
  input: Shape;
  /** A field can need another right besides. See `guarded`. */
  right: Right;
  /** It gives no agent anything to do, so it is open to a device or an agent on any task. */
  passive?: true;
  /** It names no task, and keeps its answer to the caller's `scope` by itself. */
  scoped?: true;
  /** In the HTTP API. A name in braces is a field. */
  route?: At;
  /** A repeat would make or send something again, so over HTTP it needs an Idempotency-Key. */
  once?: true;
  /** Its answer holds a credential, so it is never kept for a retry. */
  secret?: true;
  /** It returns a `Feed`, which HTTP sends as server-sent events. */
  streams?: true;
  /** It serves the board's own pages, and changes with them. */
  internal?: true;
  /** It is given up if its HTTP client goes away. All others go on. */
  abortable?: true;
  /** Makes it a command of the same name. That follows the run that it started, prints the task, or prints a text. */
  command?: Usage & ({ shows: "run" | "task" } | { print(output: NoInfer<Output>, input: Fields<Shape>): string });
  /** Its return type is also the schema of its reply. */
  run(input: Fields<Shape> & Caller, store: Store): Output | Promise<Output>;
}

export function operation<Shape extends z.ZodRawShape, Output, const At extends Route | undefined = undefined>(
  definition: Operation<Shape, Output, At>,
): Operation<Shape, Output, At> {
  return definition;
}
