// Holds a stand-in, and what Belay sends it, to a description of the forge's API.

import { Ajv } from "ajv";

/** The part of JSON Schema that the descriptions use. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: Schema[];
  allOf?: Schema[];
}

export interface Description {
  /** By `METHOD /path/{parameter}`. `replies` has the successes, by status. */
  operations: Record<string, { query?: Schema; body?: Schema; replies: Record<string, Schema> }>;
  definitions: Record<string, Schema>;
}

const BLANKS = { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} };

/** Each function throws on a mismatch. */
export function checkerFor({ operations, definitions }: Description) {
  const options = { strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
  const exact = new Ajv(options).addSchema({ operations, definitions }, "api");
  // Whatever is in a query is text.
  const coercing = new Ajv({ ...options, coerceTypes: true }).addSchema({ operations, definitions }, "api");

  function validate(ajv: Ajv, route: string, part: string, value: unknown) {
    const pointer = encodeURIComponent(route.replaceAll("/", "~1"));
    if (!ajv.validate(`api#/operations/${pointer}/${part}`, value))
      throw new Error(`${route}, ${part}: ${ajv.errorsText()}`);
  }

  /** Adds a blank for each required field that is left out, and refuses a field that the description does not have. */
  function complete(schema: Schema, value: unknown, where: string): unknown {
    if (schema.$ref) return complete(definitions[schema.$ref.split("/").at(-1)], value, where);
    if (schema.anyOf) return complete(schema.anyOf[0], value, where);
    const types = [schema.type ?? "null"].flat();
    if (value === undefined && types.includes("null")) return null;
    const given = value === undefined ? (schema.enum?.[0] ?? BLANKS[types[0]]) : value;
    if (Array.isArray(given)) return given.map((item) => complete(schema.items ?? {}, item, where));
    if (typeof given !== "object" || given === null || !schema.properties) return given;
    const names = new Set([
      ...Object.keys(given).filter((name) => given[name] !== undefined),
      ...(schema.required ?? []),
    ]);
    const fields = [...names].map((name) => {
      if (!schema.properties[name]) throw new Error(`${where}: the description has no field "${name}"`);
      return [name, complete(schema.properties[name], given[name], `${where}.${name}`)];
    });
    return Object.fromEntries(fields);
  }

  return {
    /** The operation that a call is, and the values in its path. */
    match(method: string, path: string): { route: string; parameters: Record<string, string> } {
      for (const route of Object.keys(operations)) {
        const found = new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(`${method} ${path}`);
        if (!found) continue;
        const values = Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
        return { route, parameters: Object.fromEntries(values) };
      }
      throw new Error(`The description has no ${method} ${path}`);
    },

    checkCall(route: string, query: Record<string, string>, body: unknown): void {
      const operation = operations[route];
      if (body !== undefined && !operation.body) throw new Error(`${route} takes no body`);
      if (operation.query) validate(coercing, route, "query", { ...query });
      if (operation.body) validate(exact, route, "body", body ?? {});
      complete(operation.query ?? { properties: {} }, query, `${route}, query`);
      if (operation.body) complete(operation.body, body, `${route}, body`);
    },

    /** So a stand-in gives only the fields that matter. */
    completeReply(route: string, status: number, value: unknown): unknown {
      const schema = operations[route].replies[status];
      if (!schema) throw new Error(`${route} never answers with status ${status}`);
      const reply = complete(schema, value, `${route}, reply`);
      validate(exact, route, `replies/${status}`, reply);
      return reply;
    },
  };
}
