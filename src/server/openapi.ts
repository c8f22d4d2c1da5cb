import { createRequire } from "node:module";
import * as z from "zod";
import { VERSION } from "../model/version.ts";
import { INTERNAL, partsOf, ROUTES, type Route, type RouteSpec } from "./routes.ts";

type Schemas = Record<string, object>;

const json = (schema: unknown): object => ({ "application/json": { schema } });

/** Made from the schemas that parse each request, and from the types of the replies. */
export function describeApi(): object {
  const { Replies, ...schemas } = createRequire(import.meta.url)("#replies") as Schemas & {
    Replies: { properties: Schemas };
  };
  const paths: Record<string, Schemas> = {};
  for (const [route, spec] of Object.entries(ROUTES)) {
    const { method, path } = partsOf(route);
    paths[path] = { ...paths[path], [method.toLowerCase()]: describeRoute(route, spec, Replies.properties) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Belay", version: VERSION },
    servers: [{ url: "/api" }],
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}

function describeRoute(route: string, { summary, input, mode }: RouteSpec, replies: Schemas): object {
  const { method, parameters: inPath } = partsOf(route);
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: "input" });
  const isInBody = (name: string): boolean => method !== "GET" && !inPath.includes(name);
  const inBody = Object.entries(properties).filter(([name]) => isInBody(name));
  const body = { type: "object", properties: Object.fromEntries(inBody), required: required.filter(isInBody) };
  const header = mode === "stream" ? ["Last-Event-ID"] : method === "GET" ? [] : ["Idempotency-Key"];
  const reply = replies[route];
  return {
    summary,
    ...(INTERNAL.includes(route as Route) && { "x-internal": true }),
    parameters: [
      ...Object.entries(properties)
        .filter(([name]) => !isInBody(name))
        .map(([name, schema]) => ({
          name,
          in: inPath.includes(name) ? "path" : "query",
          required: required.includes(name),
          schema,
        })),
      ...header.map((name) => ({ name, in: "header", required: mode === "once", schema: { type: "string" } })),
    ],
    ...(inBody.length > 0 && { requestBody: { content: json({ ...body, additionalProperties: false }) } }),
    responses: {
      200:
        mode === "stream"
          ? {
              description: "Each message has this as its data, and its cursor as its id",
              content: { "text/event-stream": { schema: reply } },
            }
          : { description: "Done", content: json(reply) },
      default: { description: "Refused or failed", content: json(replies.refusal) },
    },
  };
}
