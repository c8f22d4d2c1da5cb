import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough, Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { expect, onTestFinished, vi } from "vitest";
import { faultsIn } from "./acp-schema.ts";
import { CLI } from "./cli.ts";

interface Place {
  repository: string;
  environment: Record<string, string>;
  prefix?: string[];
}

interface Habits {
  flags?: string[];
  capabilities?: acp.ClientCapabilities;
  /** Answers a permission request or an elicitation. The default is never to answer. */
  answer?(params, withdrawn: AbortSignal): unknown;
}

export const select = (optionId: string) => ({ outcome: { outcome: "selected", optionId } });
/** Answers a permission request with its first option of this kind. */
export const choose =
  (kind: acp.PermissionOptionKind) =>
  ({ options }) =>
    select(options.find((option) => option.kind === kind).optionId);
export const soon = <T>(condition: () => T | Promise<T>) => vi.waitUntil(condition, { timeout: 30_000, interval: 25 });

/** `belay acp`, with every frame that it writes checked against the protocol's schema when the test ends. */
export function startServer({ repository, environment, prefix = [] }: Place, flags: string[] = []) {
  const [command, ...args] = [...prefix, process.execPath, CLI, "acp", ...flags];
  const child = spawn(command, args, { cwd: repository, env: environment, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "close");
  const input = new PassThrough();
  const output = child.stdout.pipe(new PassThrough());
  const [written, sent]: Buffer[][] = [[], []];
  child.stdout.on("data", (chunk) => written.push(chunk));
  input.on("data", (chunk) => sent.push(chunk)).pipe(child.stdin.on("error", () => {}));
  onTestFinished(() => {
    child.kill("SIGKILL");
    expect(faultsIn(String(Buffer.concat(written)), String(Buffer.concat(sent)))).toEqual([]);
  });
  const frames = () =>
    String(Buffer.concat(written))
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { child, exited, input, output, frames };
}

/** The SDK's client, connected to `belay acp`. */
export async function openEditor(place: Place, { flags, capabilities = {}, answer }: Habits = {}) {
  const server = startServer(place, flags);
  const asked = [];
  const ask = ({ params, signal }) => {
    asked.push(params);
    return answer ? answer(params, signal) : new Promise(() => {});
  };
  const { agent } = acp
    .client({ name: "editor" })
    .onNotification("session/update", () => {})
    .onRequest("session/request_permission", ask)
    .onRequest("elicitation/create", ask)
    .connect(acp.ndJsonStream(Writable.toWeb(server.input), Readable.toWeb(server.output)));
  await agent.request("initialize", { protocolVersion: 1, clientCapabilities: capabilities });

  const updates = (kind?: string) =>
    server
      .frames()
      .flatMap(({ params }) => params?.update ?? [])
      .filter(({ sessionUpdate }) => !kind || sessionUpdate === kind);
  /** Each as the editor shows it now. */
  const calls = () => {
    const all = new Map();
    for (const update of updates().filter(({ toolCallId }) => toolCallId))
      all.set(update.toolCallId, { ...all.get(update.toolCallId), ...update });
    return [...all.values()].map((call) => ({
      ...call,
      text: (call.content ?? []).map(({ content }) => content?.text ?? "").join(""),
    }));
  };
  const cards = () => calls().filter(({ toolCallId }) => toolCallId.startsWith("belay:"));
  const session = (sessionId: string, { configOptions }: acp.LoadSessionResponse) => ({
    sessionId,
    configOptions,
    prompt: async (prompt: string | acp.ContentBlock[]) => {
      const blocks = typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt;
      return (await agent.request("session/prompt", { sessionId, prompt: blocks })).stopReason;
    },
    cancel: () => agent.notify("session/cancel", { sessionId }),
    set: async (configId: string, value: string) =>
      (await agent.request("session/set_config_option", { sessionId, configId, value })).configOptions,
  });
  const where = { cwd: place.repository, mcpServers: [] };
  return {
    ...server,
    asked,
    updates,
    calls,
    cards,
    card: (title: RegExp) => soon(() => cards().findLast((card) => title.test(card.title))),
    text: (kind = "agent_message_chunk") =>
      updates(kind)
        .map(({ content }) => content.text)
        .join(""),
    async open(more = {}) {
      const opened = await agent.request("session/new", { ...where, ...more });
      return session(opened.sessionId, opened);
    },
    load: async (sessionId: string) => session(sessionId, await agent.request("session/load", { ...where, sessionId })),
  };
}
