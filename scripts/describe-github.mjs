// Extracts the operations that Belay uses from GitHub's description of its REST API, for the stand-in to be checked by.
// Usage: node scripts/describe-github.mjs FOLDER, where FOLDER is the unpacked npm package @octokit/openapi.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const TARGET = "test/full/support/forges/github-description.json";
const REPOSITORY = "/repos/{owner}/{repo}";
const PULL = `${REPOSITORY}/pulls/{pull_number}`;
const OPERATIONS = [
  "GET /user",
  "GET /search/issues",
  `GET ${REPOSITORY}`,
  `GET ${REPOSITORY}/branches/{branch}`,
  `GET ${REPOSITORY}/rules/branches/{branch}`,
  `GET ${REPOSITORY}/collaborators/{username}/permission`,
  `GET ${REPOSITORY}/issues`,
  `GET ${REPOSITORY}/issues/{issue_number}`,
  `GET ${REPOSITORY}/issues/{issue_number}/comments`,
  `POST ${REPOSITORY}/issues/{issue_number}/comments`,
  `GET ${REPOSITORY}/pulls`,
  `POST ${REPOSITORY}/pulls`,
  `GET ${PULL}`,
  `PATCH ${PULL}`,
  `GET ${PULL}/commits`,
  `GET ${PULL}/reviews`,
  `GET ${PULL}/comments`,
  `POST ${PULL}/comments/{comment_id}/replies`,
  `PUT ${PULL}/merge`,
  `GET ${REPOSITORY}/commits/{ref}/check-runs`,
  `GET ${REPOSITORY}/commits/{ref}/status`,
  `GET ${REPOSITORY}/actions/runs`,
  `GET ${REPOSITORY}/actions/jobs/{job_id}/logs`,
];

const read = (name) => readFileSync(join(process.argv[2], name), "utf8");
const { paths, components } = JSON.parse(read("generated/api.github.com.json"));
const definitions = {};

const resolve = (node) => (node.$ref ? components[node.$ref.split("/")[2]][node.$ref.split("/")[3]] : node);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, each]) => [key, change(each)]));
const schemaIn = (node) => node && convert(resolve(node).content?.["application/json"]?.schema);

/** From OpenAPI 3.0 to JSON Schema, without prose, examples and formats. */
function convert(schema) {
  if (!schema) return undefined;
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    if (!(name in definitions)) {
      definitions[name] = null;
      definitions[name] = convert(resolve(schema));
    }
    return { $ref: `#/definitions/${name}` };
  }
  const { type, nullable, required, properties, items, allOf, anyOf, oneOf } = schema;
  const converted = {
    type: type && nullable ? [type, "null"] : type,
    enum: schema.enum && [...new Set([...schema.enum, ...(nullable ? [null] : [])])],
    required,
    properties: properties && mapValues(properties, convert),
    items: convert(items),
    allOf: allOf?.map(convert),
    anyOf: (anyOf ?? oneOf)?.map(convert),
  };
  return nullable && !type ? { anyOf: [{ type: "null" }, converted] } : converted;
}

function describe(route) {
  const [method, path] = route.split(" ");
  const { parameters = [], requestBody, responses } = paths[path][method.toLowerCase()];
  const query = parameters.map(resolve).filter((parameter) => parameter.in === "query");
  const successes = Object.entries(responses).filter(([status]) => status < 300 || status === "302");
  return {
    query: {
      type: "object",
      required: query.filter(({ required }) => required).map(({ name }) => name),
      properties: Object.fromEntries(query.map(({ name, schema }) => [name, convert(schema)])),
    },
    body: schemaIn(requestBody),
    replies: mapValues(Object.fromEntries(successes), (reply) => schemaIn(reply) ?? {}),
  };
}

const description = {
  source: `github/rest-api-description, as api.github.com.json in @octokit/openapi ${JSON.parse(read("package.json")).version}`,
  licence: `The description is Copyright (c) GitHub, under the MIT License. The package: ${read("LICENSE").trim()}`,
  operations: Object.fromEntries(OPERATIONS.map((route) => [route, describe(route)])),
  definitions,
};
writeFileSync(TARGET, JSON.stringify(description));
execFileSync("npx", ["biome", "format", "--write", TARGET], { stdio: "inherit" });
