// The parts of docs/json.md, from the model's types and their doc comments.
import {
  createFormatter,
  createParser,
  createProgram,
  DEFAULT_CONFIG,
  SchemaGenerator,
} from "ts-json-schema-generator";
import { code, table } from "./markdown.mjs";

const NAMED_TYPE = /`([A-Z][a-z]\w*)(\[\])?`/g;
/** The payloads that an agent reports. Those of every other interface whose name ends so are Belay's own. */
const CLAIMS = "AgentPayloads";
/** What most scripts read. These come first, in this order. */
const MAIN_TYPES = ["Task", "Run", "Check", "Request", "Batch", "BatchTask", "Problem", "Event"];
/** Inherited fields come out first, so these are put ahead of them. */
const LEADING_FIELDS = ["id", "kind", "code"];
const MAX_INLINE_WORDS = 6;

const anchor = (name) => `#${name.toLowerCase()}`;

export function typesNamedIn(text) {
  return [...text.matchAll(NAMED_TYPE)].map(([, name]) => name);
}

export function linkTypes(text) {
  return text.replace(NAMED_TYPE, (written, name) => `[${written}](json.md${anchor(name)})`);
}

/** Describes `roots`, and every type that they lead to. */
export function typeParts(roots) {
  const { definitions, payloads, basesOf } = readModel([...MAIN_TYPES, ...roots]);
  const reached = new Set([...MAIN_TYPES, ...roots]);

  const spell = (schema) => {
    if (schema.$ref) return spellNamed(nameOf(schema));
    if ("const" in schema) return code(JSON.stringify(schema.const));
    if (schema.enum) return schema.enum.map((value) => code(JSON.stringify(value))).join(" | ");
    if (schema.anyOf) return [...new Set(schema.anyOf.map(spell))].join(" | ");
    if (schema.items) return `${grouped([schema.items].flat().map(spell).join(" | "))}[]`;
    if (schema.properties) {
      const fields = fieldsOf(schema).map(({ label, schemas }) => `${code(label)}: ${spell({ anyOf: schemas })}`);
      return fields.length > 0 ? `{ ${fields.join(", ")} }` : "{}";
    }
    if (schema.additionalProperties?.not) return "{}";
    if (schema.additionalProperties) return `map of ${grouped(spell(schema.additionalProperties))}`;
    return [schema.type ?? "any"].flat().join(" | ");
  };
  const spellNamed = (name) => {
    if (name === "ErrorCode") return "[error code](errors.md)";
    const [, dated] = /^Dated<(\w+)>$/.exec(name) ?? [];
    if (dated) return `${spellNamed(dated)} with \`stale\``;
    const { enum: words, description } = definitions[name];
    if (words?.length <= MAX_INLINE_WORDS && !description) return spell(definitions[name]);
    reached.add(name);
    return `[${name}](${anchor(name)})`;
  };
  const variantsOf = (schema) =>
    schema.$ref ? variantsOf(definitions[nameOf(schema)]) : (schema.anyOf?.flatMap(variantsOf) ?? [schema]);
  const fieldsOf = (schema) => mergeFields(variantsOf(schema));

  const describe = (name) => {
    const schema = definitions[name];
    const typeOf = ({ key, schemas }) =>
      name === "Event" && ["kind", "payload"].includes(key) ? "See [Events](#events)" : spell({ anyOf: schemas });
    const row = (field) => [code(field.label), typeOf(field), [field.condition, field.description].join(" ").trim()];
    const base = MAIN_TYPES.find((each) => basesOf(name).includes(each));
    const isOwn = ({ key }) => !(base && key in definitions[base].properties);
    const body = variantsOf(schema).every(({ properties }) => properties)
      ? table(["Field", "Type", "Meaning"], fieldsOf(schema).filter(isOwn).map(row))
      : spell(schema);
    const inherited = base && `It has the fields of ${spellNamed(base)}, and these.`;
    return [`### ${name}`, schema.description, inherited, body].filter(Boolean).join("\n\n");
  };
  const eventsOf = (names) =>
    table(
      ["Kind", "Payload", "Meaning"],
      names
        .flatMap((name) => Object.entries(definitions[name].properties))
        .sort(([a], [b]) => a.split(".")[0].localeCompare(b.split(".")[0], "en"))
        .map(([kind, payload]) => [code(kind), spell(payload), payload.description]),
    );

  const claims = eventsOf([CLAIMS]);
  const observations = eventsOf(payloads.filter((name) => name !== CLAIMS));
  // Describing one type can add others to the set, and the loop then reaches those too.
  const sections = new Map();
  for (const name of reached) sections.set(name, describe(name));
  const joined = (names) => names.map((name) => sections.get(name)).join("\n\n");
  const others = [...reached].filter((name) => !MAIN_TYPES.includes(name)).sort();
  return { "main-types": joined(MAIN_TYPES), claims, observations, "other-types": joined(others) };
}

function readModel(roots) {
  const config = {
    ...DEFAULT_CONFIG,
    path: "src/model/*.ts",
    tsconfig: "tsconfig.json",
    skipTypeCheck: true,
    encodeRefs: false,
    sortProps: false,
  };
  const program = createProgram(config);
  const generator = new SchemaGenerator(program, createParser(program, config), createFormatter(config), config);
  const declarations = program
    .getRootFileNames()
    .toSorted()
    .flatMap((file) => [...program.getSourceFile(file).statements])
    .filter(({ name }) => name);
  const declared = (wanted) => declarations.find(({ name }) => name.text === wanted);
  const payloads = declarations.map(({ name }) => name.text).filter((name) => /^\w+Payloads$/.test(name));
  const nodes = [...new Set([...roots, ...payloads])].map((wanted) => {
    const node = declared(wanted);
    if (!node) throw new Error(`A command names the type ${wanted}, which src/model lacks`);
    return node;
  });
  const basesOf = (name) => declared(name)?.heritageClauses?.[0].types.map(({ expression }) => expression.text) ?? [];
  return { definitions: generator.createSchemaFromNodes(nodes).definitions, payloads, basesOf };
}

function nameOf({ $ref }) {
  return $ref.replace("#/definitions/", "");
}

function grouped(type) {
  return type.includes(" | ") && !type.startsWith("{") ? `(${type})` : type;
}

/** The fields of an object that takes one of several forms, each field once. */
function mergeFields(variants) {
  const valuesOf = (schema) => schema?.enum ?? (schema && "const" in schema ? [schema.const] : undefined);
  const keys = [...new Set(variants.flatMap(({ properties }) => Object.keys(properties)))].sort(
    (a, b) => LEADING_FIELDS.includes(b) - LEADING_FIELDS.includes(a),
  );
  const tells = (key) => {
    const values = variants.flatMap(({ properties }) => valuesOf(properties[key]));
    return !values.includes(undefined) && new Set(values).size === values.length;
  };
  const tag = keys.find(tells);
  return keys.map((key) => {
    const having = variants.filter(({ properties }) => key in properties);
    const schemas = having.map(({ properties }) => properties[key]);
    const isAlways = variants.every(({ required }) => required?.includes(key));
    const when = tag && having.flatMap(({ properties }) => valuesOf(properties[tag])).map(code);
    return {
      key,
      label: isAlways ? key : `${key}?`,
      schemas,
      description: schemas.find(({ description }) => description)?.description,
      condition: when && having.length < variants.length ? `Only if \`${tag}\` is ${when.join(" or ")}.` : "",
    };
  });
}
