import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** Connects to a stdio server of an ACP session, as an agent would. */
export async function connectTo({ command, args, env }) {
  const client = new Client({ name: "agent", version: "1.0.0" });
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  await client.connect(new StdioClientTransport({ command, args, env: variables }));
  return client;
}
