import type { CreateElicitationResponse } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Field } from "../../model/request.ts";
import type { AgentAnswer, AgentRequest } from "../adapter.ts";
import { questionTitle } from "../neutral.ts";
import { listOf, maybe, text } from "../wire.ts";

const QUESTION = /^question_\d+$/;
const OWN_WORDS = "_custom";

const titled = maybe(listOf(z.object({ const: z.string(), title: text, description: text })));
const choices = { oneOf: titled, anyOf: titled, enum: maybe(listOf(z.string())) };
const bound = maybe(z.number());

const property = z.object({
  type: z.enum(["string", "number", "integer", "boolean", "array"]).catch("string"),
  title: text,
  description: text,
  default: maybe(z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])),
  items: maybe(z.object(choices)),
  ...choices,
  format: maybe(z.enum(["email", "uri", "date", "date-time"])),
  minimum: bound,
  maximum: bound,
  minLength: bound,
  maxLength: bound,
  minItems: bound,
  maxItems: bound,
});

const form = z.object({
  mode: z.literal("form").optional(),
  sessionId: text,
  toolCallId: text,
  message: text,
  requestedSchema: z.object({
    properties: z.record(z.string(), property).default({}),
    required: listOf(z.string())
      .catch([])
      .transform((names) => new Set(names)),
  }),
});

export interface Elicitation {
  request: AgentRequest;
  reply(answer: AgentAnswer): CreateElicitationResponse;
}

/** Undefined for anything but a form, such as the URL mode that Belay does not advertise. */
export function readElicitation(params: object): Elicitation | undefined {
  const { data } = form.safeParse(params);
  if (!data) return undefined;
  const { properties, required } = data.requestedSchema;
  const all = Object.entries(properties).map(([name, schema]) => toField(name, schema, required.has(name)));
  const questions = asQuestions(all, properties, data.message);
  return {
    request: {
      kind: questions ? "question" : "form",
      title: (questions?.length !== 1 && data.message) || questionTitle(questions ?? []),
      sessionId: data.sessionId ?? null,
      toolCallId: data.toolCallId ?? null,
      fields: questions ?? all,
    },
    reply(answer) {
      if (answer.type !== "values") return { action: answer.type === "declined" ? "decline" : "cancel" };
      const content = Object.entries(answer.values).map(([name, value]) => {
        const offered = questions?.find((field) => field.name === name)?.choices.map((choice) => choice.value);
        const words = [value].flat().map(String);
        return offered && !words.every((word) => offered.includes(word))
          ? [name + OWN_WORDS, words.join(", ")]
          : [name, value];
      });
      return { action: "accept", content: Object.fromEntries(content) };
    },
  };
}

function toField(name: string, schema: z.infer<typeof property>, required: boolean): Field {
  const { oneOf, anyOf, enum: plain = [] } = schema.items ?? schema;
  const offered = (oneOf ?? anyOf)?.map(({ const: value, title, description }) => ({
    value,
    label: title ?? value,
    description,
  }));
  return {
    name,
    label: [schema.title, schema.description].filter(Boolean).join(": ") || name,
    type: schema.type === "array" ? "list" : schema.type,
    required,
    choices: offered ?? plain.map((value) => ({ value, label: value })),
    open: false,
    default: schema.default,
    format: schema.format,
    min: schema.minimum ?? schema.minLength ?? schema.minItems,
    max: schema.maximum ?? schema.maxLength ?? schema.maxItems,
  };
}

/** The shared question form has choices in `question_<n>`, and takes other words in `question_<n>_custom`. */
function asQuestions(
  fields: Field[],
  properties: z.infer<typeof form>["requestedSchema"]["properties"],
  message?: string,
): Field[] | undefined {
  const questions = fields.filter(({ name, choices }) => QUESTION.test(name) && choices.length > 0);
  const expected = new Set(questions.flatMap(({ name }) => [name, name + OWN_WORDS]));
  if (questions.length === 0 || !fields.every(({ name }) => expected.has(name))) return undefined;
  return questions.map((field) => ({
    ...field,
    label: properties[field.name]?.description ?? (questions.length === 1 ? message : undefined) ?? field.label,
    required: true,
    open: field.name + OWN_WORDS in properties,
  }));
}
