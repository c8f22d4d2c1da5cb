// Writes the generated parts of the reference, and the JSON Schemas. With --check it writes nothing, and fails if one
// is out of date.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { commandParts } from "./commands.mjs";
import { loadDefinitions } from "./definitions.mjs";
import { jsonSchemaOf } from "./json-schema.mjs";
import { code, fill, table } from "./markdown.mjs";
import { settingsParts } from "./settings.mjs";
import { typeParts, typesNamedIn } from "./types.mjs";

const definitions = await loadDefinitions();
const { names, load } = definitions.catalog();
const commands = await load(names);

const schemas = {
  settings: jsonSchemaOf(definitions.homeSettings, "Belay's settings"),
  "repository-settings": jsonSchemaOf(definitions.repositorySettings, "A repository's settings for Belay"),
  recipe: jsonSchemaOf(definitions.recipeSettings, "A recipe for Belay's previews"),
  batch: jsonSchemaOf(definitions.batchFile, "A batch of tasks for Belay"),
};
const codes = Object.entries(definitions.ERROR_CODES).map(([group, meanings]) => {
  const rows = Object.entries(meanings).map(([name, meaning]) => [code(name), meaning]);
  return `## ${group}\n\n${table(["Code", "Meaning"], rows)}`;
});
const pages = {
  commands: await commandParts(commands, definitions),
  settings: settingsParts(schemas),
  json: typeParts(commands.flatMap(([, { json }]) => typesNamedIn(json))),
  errors: { codes: codes.join("\n\n") },
  sandbox: { hosts: definitions.USUAL_HOSTS.map((host) => code(host.replace(":443", ""))).join(", ") },
};

const read = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");
const files = [
  ...Object.entries(pages).map(([name, parts]) => [`docs/${name}.md`, fill(read(`docs/${name}.md`), parts)]),
  ...Object.entries(schemas).map(([name, schema]) => [
    `schemas/${name}.schema.json`,
    `${JSON.stringify(schema, null, 2)}\n`,
  ]),
];
for (const [file, text] of files.filter(([file, text]) => read(file) !== text)) {
  if (process.argv.includes("--check")) {
    console.error(`${file} is out of date. Run \`npm run docs\`.`);
    process.exitCode = 1;
  } else {
    writeFileSync(file, text);
    console.log(`Wrote ${file}`);
  }
}
