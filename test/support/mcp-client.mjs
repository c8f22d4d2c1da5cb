import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** Connects to a stdio server of an ACP session, as an agent would. */
export async function connectTo({ command, args, env }) {
  const client = new Client({ name: "agent", version: "1.0.0" });
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  await client.connect(new StdioClientTransport({ command, args, env: variables }));
  /** A call's result as text: the first part's own, or its data. */
  const use = async (name, title, options) => {
    const { content } = await client.callTool({ name, arguments: { title } }, undefined, options);
    return content[0].text ?? content[0].data;
  };
  return Object.assign(client, { use });
}
