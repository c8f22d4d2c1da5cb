import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { expect, onTestFinished } from "vitest";
import { CLI } from "./cli.ts";

/** The SDK's client on `belay mcp`. It checks every result against the tool's schema. */
export async function connectMcp(
  world: { repository: string; environment: object; prefix?: string[] },
  cwd = world.repository,
) {
  const client = new Client({ name: "test", version: "1" });
  const env = world.environment as Record<string, string>;
  const [command, ...args] = [...(world.prefix ?? []), process.execPath, CLI, "mcp"];
  const transport = new StdioClientTransport({ command, args, cwd, env });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();

  async function call(name: string, input: object = {}, options?: RequestOptions) {
    const result = await client.callTool({ name, arguments: { ...input } }, undefined, options);
    const [{ text }] = result.content;
    expect(result.isError, text).toBeUndefined();
    expect(JSON.parse(text)).toEqual(result.structuredContent);
    expect(Buffer.byteLength(text)).toBeLessThan(22_000);
    return JSON.parse(text);
  }

  async function refusal(name: string, input: object = {}) {
    const { isError, content } = await client.callTool({ name, arguments: { ...input } });
    expect(isError, content[0].text).toBe(true);
    return JSON.parse(content[0].text).error;
  }

  async function pages(name: string, input: object) {
    const all = [await call(name, input)];
    while (all.at(-1).nextCursor) all.push(await call(name, { ...input, cursor: all.at(-1).nextCursor }));
    return all;
  }

  /** Calls a tool that starts a run, and returns the task once that has ended. */
  const finish = async (name: string, input: object) => call("wait_for_task", { task: (await call(name, input)).id });

  return { client, transport, tools, call, refusal, pages, finish };
}
