import type * as z from "zod";
import type { Usage } from "../operations/operation.ts";
import type { ExitCode, Flags } from "./output.ts";

/** A command that does more than its operation's own `command` can say, or that has no operation. */
export interface Command<Shape extends z.ZodRawShape = z.ZodRawShape, Own extends z.ZodRawShape = z.ZodRawShape>
  extends Usage {
  summary: string;
  /** An operation's fields. The operation checks their values. */
  input?: Shape;
  /** The fields that only the command has. */
  own?: Own;
  action(input: z.input<z.ZodObject<Shape>>, flags: z.output<z.ZodObject<Own>> & Flags): Promise<ExitCode>;
}

/** All commands, for the one that has to know the others. */
export interface Catalog {
  /** With those of operations that are no command. */
  names: string[];
  /** In the order of the help. A name that is no command is left out. */
  load(names: string[]): Promise<[name: string, command: Command][]>;
}

type None = Record<never, never>;

export function command<Shape extends z.ZodRawShape = None, Own extends z.ZodRawShape = None>(
  definition: Command<Shape, Own>,
): Command<Shape, Own> {
  return definition;
}

/** What a command takes from the operation that it calls. */
export function basedOn<Shape extends z.ZodRawShape>({
  summary,
  input,
}: {
  summary: string;
  input: Shape;
}): { summary: string; input: Shape } {
  return { summary, input };
}
