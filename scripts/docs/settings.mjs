// The parts of docs/settings.md, from the JSON Schemas.
import { code, table } from "./markdown.mjs";

/** These are listed under "Limits", and nowhere else. */
const LIMIT = /^(timeouts|limits|budget|maxConcurrent\w+|cluster\.lease)\b/;

export function settingsParts(schemas) {
  const all = keysOf(schemas.settings);
  const others = all.filter(({ key }) => !LIMIT.test(key));
  const inside = ({ key }) => others.filter((each) => each.key.startsWith(`${key}.`));
  const top = others.filter(({ key }) => !key.includes("."));
  const sections = top
    .filter((each) => inside(each).length > 0)
    .map((each) => `### ${each.key}\n\n${each.schema.description}\n\n${tableOf(inside(each))}`);
  const ofBatch = Object.keys(schemas.batch.properties);
  return {
    settings: [tableOf(top.filter((each) => inside(each).length === 0)), ...sections].join("\n\n"),
    "repository-settings": tableOf(keysOf(schemas["repository-settings"])),
    recipe: tableOf(keysOf(schemas.recipe)),
    // A task repeats most keys of the batch.
    batch: tableOf(keysOf(schemas.batch).filter(({ key }) => !ofBatch.includes(key.split(".")[1]))),
    limits: tableOf(all.filter(({ key, schema }) => LIMIT.test(key) && !schema.properties)),
  };
}

/** Each key by its full path. NAME stands for one that the user chooses, and [] for an item of a list. */
function keysOf({ properties, additionalProperties, items }, path = "") {
  if (items) return keysOf(items, `${path}[]`);
  if (additionalProperties) return keysOf(additionalProperties, `${path}.NAME`);
  return Object.entries(properties ?? {}).flatMap(([name, schema]) => {
    const key = path ? `${path}.${name}` : name;
    return [{ key, schema }, ...keysOf(schema, key)];
  });
}

function tableOf(keys) {
  const rows = keys.map(({ key, schema }) => [
    code(key),
    schema.items ? "A list" : schema.anyOf?.[0].enum.map(code).join(", "),
    schema.default === undefined ? "" : code(schema.default),
    schema.description,
  ]);
  return table(["Key", "Takes", "Default", "Meaning"], rows);
}
