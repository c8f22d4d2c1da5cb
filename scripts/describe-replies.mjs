// Turns the return type of each operation that has a route into the JSON Schema that the OpenAPI document holds.
import { writeFileSync } from "node:fs";
import {
  createFormatter,
  createParser,
  createProgram,
  DEFAULT_CONFIG,
  SchemaGenerator,
  ts,
} from "ts-json-schema-generator";

const config = {
  ...DEFAULT_CONFIG,
  path: "src/operations/*.ts",
  tsconfig: "tsconfig.json",
  skipTypeCheck: true,
  encodeRefs: false,
  // A later release may add fields.
  additionalProperties: true,
};
const program = createProgram(config);
const generator = new SchemaGenerator(program, createParser(program, config), createFormatter(config), config);

const replies = {};
const schemas = {};

function describe(type) {
  const { $ref, definitions } = generator.createSchemaFromNodes([type]);
  const name = $ref.replace("#/definitions/", "");
  const { [name]: reply, ...parts } = definitions;
  // The generator makes up a name for a type that has none.
  const isNamed = !name.startsWith("def-");
  Object.assign(schemas, isNamed ? definitions : parts);
  return isNamed ? { $ref } : reply;
}

for (const file of program.getRootFileNames().map((name) => program.getSourceFile(name))) {
  for (const { name, initializer } of file.statements.flatMap((each) => each.declarationList?.declarations ?? [])) {
    const field = (key) => initializer.arguments?.[0]?.properties?.find((each) => each.name?.text === key);
    if (!field("route")) continue;
    const declared = (field("run").initializer ?? field("run")).type;
    const type = ["Promise", "Feed"].includes(declared.typeName?.text) ? declared.typeArguments[0] : declared;
    replies[name.text] = type.kind === ts.SyntaxKind.VoidKeyword ? { type: "object" } : describe(type);
  }
}
// Like fields, error codes may be added.
schemas.ErrorCode = { type: "string" };
const text = JSON.stringify({ replies, schemas }).replaceAll("#/definitions/", "#/components/schemas/");
// OpenAPI allows no brackets in a schema's name.
writeFileSync("dist/replies.json", text.replace(/Dated<(\w+)>/g, "Dated$1"));
