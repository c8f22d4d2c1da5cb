// A question or a form as an elicitation, and what was filled in as a decision.

import type { ElicitationPropertySchema, ElicitationSchema } from "@agentclientprotocol/sdk";
import type { Decision, Field, FieldValue } from "../model/request.ts";
import { safe, safeLine } from "../model/wording.ts";
import { filledForm } from "./params.ts";

/** The protocol has no choice that also takes other words, so those get a field beside it. */
const OWN_WORDS = "_custom";

const takesOwnWords = ({ open, choices }: Field): boolean => open && choices.length > 0;

export function schemaOf(fields: Field[]): ElicitationSchema {
  const properties = fields.flatMap((field): [string, ElicitationPropertySchema][] => {
    const own: [string, ElicitationPropertySchema] = [field.name, propertyOf(field)];
    return takesOwnWords(field) ? [own, [field.name + OWN_WORDS, { type: "string", title: "Something else" }]] : [own];
  });
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: fields.filter((field) => field.required && !takesOwnWords(field)).map(({ name }) => name),
  };
}

function propertyOf({ type, label, choices, format, default: usual, min, max }: Field): ElicitationPropertySchema {
  const title = safeLine(label);
  const offered = choices.map(({ value, label, description }) => ({
    const: value,
    title: safeLine(label),
    description: description && safe(description),
  }));
  // An agent's bounds and defaults need not be of the field's type.
  const whole = (bound: unknown): number | undefined => (Number.isSafeInteger(bound) ? Number(bound) : undefined);
  const size = (bound = -1): number | undefined => (bound >= 0 ? whole(bound) : undefined);
  if (type === "boolean") return { type, title, default: typeof usual === "boolean" ? usual : undefined };
  if (type === "integer") return { type, title, minimum: whole(min), maximum: whole(max), default: whole(usual) };
  if (type === "number")
    return { type, title, minimum: min, maximum: max, default: typeof usual === "number" ? usual : undefined };
  if (type === "list") {
    if (offered.length === 0) return { type: "string", title, description: "Part the values with commas." };
    const chosen = Array.isArray(usual) ? usual : undefined;
    return {
      type: "array",
      title,
      items: { anyOf: offered },
      minItems: size(min),
      maxItems: size(max),
      default: chosen,
    };
  }
  return {
    type,
    title,
    format,
    minLength: size(min),
    maxLength: size(max),
    default: typeof usual === "string" ? usual : undefined,
    oneOf: offered.length > 0 ? offered : undefined,
  };
}

/** Undefined if the form was only dismissed. */
export function readForm(fields: Field[], reply: unknown): Decision | undefined {
  const { data } = filledForm.safeParse(reply);
  if (data?.action !== "accept") return data && { type: "reject" };
  const given = new Map(Object.entries(data.content ?? {}));
  const values = fields.flatMap((field): [string, FieldValue][] => {
    const chosen = given.get(field.name);
    const words = takesOwnWords(field) && given.get(field.name + OWN_WORDS);
    const value = words ? (Array.isArray(chosen) ? [...chosen, String(words)] : words) : chosen;
    return value === undefined ? [] : [[field.name, value]];
  });
  return { type: "answer", values: Object.fromEntries(values) };
}
