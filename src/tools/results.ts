import * as z from "zod";
import { isObject } from "../model/json.ts";
import { anyObject } from "../runtimes/wire.ts";
import type { Redactor } from "../secrets/redactor.ts";

export const toolResult = z.looseObject({ content: z.array(anyObject).default([]), isError: z.boolean().nullish() });
export type ToolResult = z.infer<typeof toolResult>;

/** A failure that the model gets to read. */
export function errorResult(text: string): ToolResult {
  return { content: [{ type: "text", text }], isError: true };
}

export function redactResult({ content, ...rest }: ToolResult, redactor: Redactor): ToolResult {
  return { ...redactor.data(rest), content: content.map((part) => redactPart(part, redactor)) };
}

/** Base64 hides a secret's value, and matches a credential's shape by chance. So it is passed on whole or not at all. */
function redactPart(part: Record<string, unknown>, redactor: Redactor): Record<string, unknown> {
  const resource = isObject(part.resource) ? part.resource : undefined;
  const encoded = resource ? resource.blob : part.data;
  if (typeof encoded !== "string") return redactor.data(part);
  if ([encoded, Buffer.from(encoded, "base64").toString()].some((text) => redactor.valuesIn(text).length > 0))
    return { type: "text", text: "Belay left out binary content that holds a secret." };
  if (!resource) return { ...redactor.data({ ...part, data: "" }), data: encoded };
  const shown = redactor.data({ ...part, resource: { ...resource, blob: "" } });
  return { ...shown, resource: { ...shown.resource, blob: encoded } };
}
