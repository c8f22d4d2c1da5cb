// Turns the types of the API's replies into the JSON Schemas that its OpenAPI document holds.
import { writeFileSync } from "node:fs";
import { createGenerator } from "ts-json-schema-generator";

const { definitions } = createGenerator({
  path: "src/server/replies.ts",
  tsconfig: "tsconfig.json",
  skipTypeCheck: true,
  encodeRefs: false,
  // A later release may add fields.
  additionalProperties: true,
}).createSchema("Replies");
const text = JSON.stringify(definitions).replaceAll("#/definitions/", "#/components/schemas/");
// OpenAPI allows no brackets in a schema's name.
writeFileSync("dist/replies.json", text.replace(/Dated<(\w+)>/g, "Dated$1"));
