// Turns the schema of a YAML file into a JSON Schema for editors. Zod's own converter would describe what Belay reads,
// in which every value is text. An editor reads 8 as a number, true as a boolean, and a key with no value as null.

export function jsonSchemaOf(schema, title) {
  const described = convert(schema);
  // A file with only comments is null.
  const whole = described.required ? described : orEmpty(described);
  return { $schema: "http://json-schema.org/draft-07/schema#", title, ...whole };
}

/** `whole` is the schema with all that wraps it, which alone knows what a value must be like. */
function convert(schema, whole = schema) {
  const { def } = schema;
  switch (def.type) {
    case "optional":
      return convert(def.innerType, whole);
    case "default":
    case "prefault":
      return withDefault(convert(def.innerType, whole), def.defaultValue);
    case "pipe":
      if (def.out.def.type === "enum") return choiceOf(def.out.options);
      // What is prepared before it is checked is a list or a mapping for which one value may stand.
      if (def.in.def.type === "transform") return orSingle(convert(def.out));
      return convert(def.in, whole);
    case "string":
      return scalarOf(def, (text) => whole.safeParse(text).success);
    case "array": {
      const { minimum: minItems, maximum: maxItems } = Object.assign({}, ...rulesOf(def));
      return { type: ["array"], items: convert(def.element), minItems, maxItems };
    }
    case "record": {
      const pattern = patternOf(def.keyType.def);
      return {
        type: ["object"],
        propertyNames: pattern && { type: "string", pattern },
        additionalProperties: orEmpty(convert(def.valueType)),
      };
    }
    case "object":
      return mappingOf(def.shape);
    default:
      throw new Error(`A schema of the type ${def.type} cannot be converted yet`);
  }
}

function mappingOf(shape) {
  const required = Object.keys(shape).filter((key) => !shape[key].safeParse(undefined).success);
  const properties = Object.entries(shape).map(([key, field]) => {
    if (!field.description) throw new Error(`The setting "${key}" needs a doc comment`);
    const value = convert(field);
    return [key, { description: field.description, ...(required.includes(key) ? value : orEmpty(value)) }];
  });
  return {
    type: ["object"],
    properties: Object.fromEntries(properties),
    required: required.length > 0 ? required : undefined,
    additionalProperties: false,
  };
}

/** Many rules are functions, so it finds out by trying which of YAML's types Belay would take. */
function scalarOf(def, accepts) {
  const pattern = patternOf(def);
  if (!accepts("8") || accepts("word")) {
    const others = [accepts("8") && "number", accepts("true") && "boolean"].filter(Boolean);
    return { type: ["string", ...others], pattern, minLength: pattern || accepts("") ? undefined : 1 };
  }
  return {
    type: [accepts("2.5") ? "number" : "integer", "string"],
    [accepts("0") ? "minimum" : "exclusiveMinimum"]: 0,
    pattern: pattern ?? "^\\d+$",
  };
}

/** `enum` is what an editor offers, and the pattern lets other letter cases pass. */
function choiceOf(words) {
  const values = words.map(asEditorReads);
  return { anyOf: [{ enum: values }, { type: "string", pattern: anyCase(`^(${words.join("|")})$`) }] };
}

function rulesOf({ checks = [] }) {
  return checks.map((check) => check._zod.def);
}

function patternOf(def) {
  const rules = rulesOf(def);
  const regex = rules.find(({ format }) => format === "regex")?.pattern;
  if (!regex) return undefined;
  // Shows whether a value is trimmed, or put in lower case, before the pattern sees it.
  const prepared = rules.reduce((text, { tx }) => tx?.(text) ?? text, " A");
  const source = regex.ignoreCase || prepared.includes("a") ? anyCase(regex.source) : regex.source;
  return prepared.startsWith(" ") ? source : source.replace(/^\^(.*)\$$/, "^\\s*$1\\s*$");
}

/** A pattern in a JSON Schema has no flags. */
function anyCase(source) {
  return source.replace(/\\.|\[(?:\\.|[^\]])*\]|[a-z]/g, (part) => {
    if (part.startsWith("\\")) return part;
    const letters = part.replace(/\\./g, "").match(/[a-z](-[a-z])?/g) ?? [];
    return `[${letters.join("").toUpperCase()}${part.startsWith("[") ? part.slice(1, -1) : part}]`;
  });
}

function asEditorReads(text) {
  return /^(true|false|\d+)$/.test(text) ? JSON.parse(text) : text;
}

function withDefault(described, value) {
  return typeof value === "string" ? { ...described, default: asEditorReads(value) } : described;
}

function orSingle(described) {
  return { ...described, type: [...described.type, "string", "number", "boolean"] };
}

function orEmpty(described) {
  if (described.anyOf) return { ...described, anyOf: [...described.anyOf, { type: "null" }] };
  return { ...described, type: [...described.type, "null"] };
}
