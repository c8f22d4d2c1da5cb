// The operations that have a route, and how HTTP spells their input.

import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import * as z from "zod";
import type { Feed } from "../model/feed.ts";
import { name } from "../operations/fields.ts";
import { fromText, innerOf, parseFields } from "../operations/input.ts";
import type { Operation } from "../operations/operation.ts";
import {
  type InputOf,
  loadOperation,
  OPERATION_NAMES,
  type OperationName,
  type OperationOf,
  type OutputOf,
} from "../operations/table.ts";

type NameAt = {
  [Name in OperationName as OperationOf<Name> extends { route?: infer At } ? Extract<At, string> : never]: Name;
};
type OverHttp<Fields> = Omit<Fields, "cwd" | "attachments"> &
  ("cwd" extends keyof Fields ? { repository?: string } : unknown) &
  ("attachments" extends keyof Fields ? { attachments?: { name: string; content: string }[] } : unknown);

// For the board's pages.
export type Route = keyof NameAt;
export type Input<At extends Route> = OverHttp<InputOf<NameAt[At]>>;
export type Replies = { [At in Route]: OutputOf<NameAt[At]> extends Feed<infer Data> ? Data : OutputOf<NameAt[At]> };
export type StreamRoute = { [At in Route]: OutputOf<NameAt[At]> extends Feed<unknown> ? At : never }[Route];

export interface Routed {
  name: OperationName;
  operation: Operation;
  method: string;
  path: string;
}

/** A client has no current folder for a relative path to start from. */
const repository = name
  .transform((path) => path.trim().replace(/^~(?=\/|$)/, homedir))
  .refine(isAbsolute, "It must be a full path, which starts with / or ~/");
const attachments = z
  .array(z.strictObject({ name, content: z.base64().transform((text) => Buffer.from(text, "base64")) }))
  .optional();

export async function loadRoutes(): Promise<Routed[]> {
  const all = await Promise.all(OPERATION_NAMES.map(async (name) => ({ name, operation: await loadOperation(name) })));
  return all.flatMap((each) => {
    const [method, path] = each.operation.route?.split(" ") ?? [];
    return method && path ? { ...each, method, path } : [];
  });
}

/** HTTP names no file of this machine but a repository, and has no bytes. */
export function httpFields({ input: { cwd, ...fields } }: Operation): z.ZodRawShape {
  return {
    ...fields,
    // A discussion can be about a task instead.
    ...(cwd && { repository: "task" in fields ? repository.optional() : repository }),
    ...("attachments" in fields && { attachments }),
  };
}

/** The operation's input, from that of a request. */
export function fromHttp(operation: Operation, given: object): object {
  const { repository: cwd, ...fields } = parseFields(httpFields(operation), given);
  const needsRepository = "cwd" in operation.input && !fields.task && !fields.discussion;
  return needsRepository ? { ...fields, cwd: cwd ?? parseFields({ repository }, {}) } : fields;
}

export function fromQuery({ input }: Operation, query: Record<string, string>): object {
  const read = (field: z.core.$ZodType | undefined, text: string): unknown =>
    !field ? text : innerOf(field) instanceof z.ZodArray ? text.split(",") : fromText(field, text);
  return Object.fromEntries(
    Object.entries(query).map(([key, text]) => [key, read(Object.hasOwn(input, key) ? input[key] : undefined, text)]),
  );
}
