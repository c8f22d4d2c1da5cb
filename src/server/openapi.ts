import { createRequire } from "node:module";
import * as z from "zod";
import { VERSION } from "../model/version.ts";
import { httpFields, type Routed } from "./routes.ts";

type Schemas = Record<string, object>;

const json = (schema: unknown): object => ({ "application/json": { schema } });

/** Made from the operations: the schemas that parse their input, and the types that they return. */
export function describeApi(routes: Routed[]): object {
  const { replies, schemas } = createRequire(import.meta.url)("#replies") as Record<"replies" | "schemas", Schemas>;
  const paths: Record<string, Schemas> = {};
  for (const routed of routes)
    paths[routed.path] = {
      ...paths[routed.path],
      [routed.method.toLowerCase()]: describeRoute(routed, replies[routed.name]),
    };
  return {
    openapi: "3.1.0",
    info: { title: "Belay", version: VERSION },
    servers: [{ url: "/api" }],
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}

function describeRoute({ name: operationId, operation, method, path }: Routed, reply: object | undefined): object {
  const { summary, internal, once, streams } = operation;
  const { properties = {}, required = [] } = z.toJSONSchema(z.strictObject(httpFields(operation)), { io: "input" });
  const isInPath = (name: string): boolean => path.includes(`{${name}}`);
  const isInBody = (name: string): boolean => method !== "GET" && !isInPath(name);
  const inBody = Object.entries(properties).filter(([name]) => isInBody(name));
  const body = { type: "object", properties: Object.fromEntries(inBody), required: required.filter(isInBody) };
  const header = streams ? ["Last-Event-ID"] : method === "GET" ? [] : ["Idempotency-Key"];
  const refusal = {
    type: "object",
    properties: { error: { $ref: "#/components/schemas/Problem" } },
    required: ["error"],
  };
  return {
    operationId,
    summary,
    ...(internal && { "x-internal": true }),
    parameters: [
      ...Object.entries(properties)
        .filter(([name]) => !isInBody(name))
        .map(([name, schema]) => ({
          name,
          in: isInPath(name) ? "path" : "query",
          required: required.includes(name),
          explode: false,
          schema,
        })),
      ...header.map((name) => ({ name, in: "header", required: once === true, schema: { type: "string" } })),
    ],
    ...(inBody.length > 0 && { requestBody: { content: json({ ...body, additionalProperties: false }) } }),
    responses: {
      200: streams
        ? {
            description: "Each message has this as its data, and its cursor as its id",
            content: { "text/event-stream": { schema: reply } },
          }
        : { description: "Done", content: json(reply) },
      default: { description: "Refused or failed", content: json(refusal) },
    },
  };
}
