import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { scratchFolder, until } from "../../../test/support/scratch.ts";
import { dialLoopback } from "../../process/tree.ts";
import type { AgentAnswer, AgentEntry, AgentHost, AgentRequest } from "../adapter.ts";
import { adapter } from "./adapter.ts";
import { opencode } from "./profile.ts";

const sessionID = "ses_1";
const PROMPT = `POST /session/${sessionID}/prompt_async`;
const ABORT = `POST /session/${sessionID}/abort`;
const MESSAGES = `GET /session/${sessionID}/message`;
const HANG_UP = Symbol("hang up");

/** The adapter with an open session, before a server whose replies the test can change. */
async function connect() {
  const cwd = scratchFolder();
  const session = { id: sessionID, directory: cwd, permission: [] };
  const replies: Record<string, unknown> = {
    "GET /global/health": { version: "1" },
    "GET /config/providers": { providers: [{ id: "a", models: { b: { id: "b" } } }] },
    "GET /config": {},
    "GET /agent": [],
    "POST /session": session,
    [`GET /session/${sessionID}`]: session,
    "GET /session/status": { [sessionID]: { type: "busy" } },
    "GET /permission": [],
    "GET /question": [],
    [MESSAGES]: [],
  };
  const calls: string[] = [];
  const streams: ServerResponse[] = [];
  const send = (type: string, properties: object = {}) =>
    streams.at(-1)?.write(`data: ${JSON.stringify({ type, properties: { sessionID, ...properties } })}\n\n`);
  const server = createServer(async (request, response) => {
    const route = `${request.method} ${request.url?.split("?")[0]}`;
    const body = await text(request);
    calls.push(route);
    if (route === "POST /session") session.permission = JSON.parse(body).permission;
    if (replies[route] === HANG_UP) response.destroy();
    else if (route !== "GET /event") response.end(JSON.stringify(replies[route] ?? true));
    else if (streams.push(response)) send("server.connected");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const entries: AgentEntry[] = [];
  const asked: { request: AgentRequest; withdrawn: AbortSignal; answer(answer: AgentAnswer): void }[] = [];
  const host: AgentHost = {
    emit: (entry) => void entries.push(entry),
    ready: async () => {},
    hide: () => {},
    noteProgress: () => {},
    ask: (request, withdrawn) => new Promise((answer) => asked.push({ request, withdrawn, answer })),
  };
  const env = { HOME: cwd };
  const launch = await adapter({
    profile: opencode,
    host,
    cwd,
    scratch: `${cwd}/scratch`,
    repository: null,
    approvals: "ask",
    env,
  });
  const stdout = new PassThrough();
  const connection = launch.connect({ stdin: new PassThrough(), stdout, dial: dialLoopback });
  stdout.write(`opencode server listening on http://127.0.0.1:${(server.address() as AddressInfo).port}\n`);
  onTestFinished(async () => {
    stdout.end();
    server.close().closeAllConnections();
    await connection.drained;
  });
  await connection.handshake();
  await connection.openSession({ operation: "create", sessionId: null, costSoFar: 0 });

  const count = (route: string) => calls.filter((call) => call === route).length;
  return {
    connection,
    session,
    replies,
    streams,
    stdout,
    entries,
    asked,
    send,
    count,
    reply: () => entries.flatMap(({ kind, payload }) => (kind === "message.delta" ? payload.text : [])).join(""),
    async startTurn() {
      await connection.attest?.();
      const outcome = connection.prompt([{ type: "text", text: "work" }]).catch((error: unknown) => error);
      await until(() => count(PROMPT));
      const info = { id: "msg_1", role: "assistant", time: { created: Date.now() } };
      send("session.status", { status: { type: "busy" } });
      send("message.updated", { info });
      return { outcome, info };
    },
  };
}

const words = (content: string, id = "prt_1") => ({ id, messageID: "msg_1", type: "text", text: content });
const delta = (piece: string) => ({ partID: "prt_1", field: "text", delta: piece });
const call = (callID: string, status: string) => ({
  id: `prt_${callID}`,
  messageID: "msg_1",
  type: "tool",
  tool: "bash",
  callID,
  state: { status, input: { command: "ls" } },
});
const permission = (id: string) => ({ id, sessionID, permission: "bash", metadata: { command: id } });

describe("a dropped event stream", () => {
  it("doubles and loses no text, tool event or request", async () => {
    const world = await connect();
    const { outcome, info } = await world.startTurn();
    world.send("message.part.updated", { part: words("") });
    world.send("message.part.delta", delta("One "));
    world.send("message.part.updated", { part: call("a", "running") });
    world.send("permission.asked", permission("first"));
    await until(() => world.asked[0]);

    // OpenCode stores a text only when it is complete.
    world.replies[MESSAGES] = [{ info, parts: [words(""), call("a", "running"), call("b", "completed")] }];
    world.replies["GET /permission"] = [permission("first"), permission("second")];
    world.streams[0]?.destroy();
    await until(() => world.asked[1]);
    world.send("permission.asked", permission("second"));
    world.send("message.part.delta", delta("three."));
    world.send("message.part.updated", { part: call("b", "running") });
    for (const { answer } of world.asked) answer({ type: "option", id: "once" });
    await until(() => world.count("POST /permission/second/reply"));
    const parts = [words("One two three."), call("a", "completed"), call("b", "completed")];
    world.replies[MESSAGES] = [{ info: { ...info, finish: "stop" }, parts }];
    world.send("session.status", { status: { type: "idle" } });

    expect(await outcome).toEqual({ state: "completed", stopReason: "end_turn" });
    expect(world.reply()).toBe("One two three.");
    expect(world.asked.map(({ request }) => request.title)).toEqual(["first", "second"]);
    const tools = world.entries.flatMap(({ kind, source }) =>
      source?.toolCallId ? `${kind} ${source.toolCallId}` : [],
    );
    expect(tools).toEqual(["tool.started a", "tool.started b", "tool.finished b", "tool.finished a"]);
    expect(world.count(PROMPT)).toEqual(1);
    expect(world.count("POST /permission/first/reply")).toEqual(1);
  });

  it("finds the end of a turn that it missed, and leaves out the history", async () => {
    const world = await connect();
    const { outcome, info } = await world.startTurn();
    world.replies["GET /session/status"] = {};
    world.replies[MESSAGES] = [
      {
        info: { ...info, id: "msg_0", time: { created: 1 } },
        parts: [{ ...words("Old.", "prt_0"), messageID: "msg_0" }],
      },
      { info: { ...info, finish: "stop" }, parts: [words("Done.")] },
    ];
    world.streams[0]?.end();
    expect(await outcome).toMatchObject({ state: "completed" });
    expect(world.reply()).toBe("Done.");
  });

  it("is given up after five attempts", async () => {
    const world = await connect();
    const { outcome } = await world.startTurn();
    world.replies["GET /event"] = HANG_UP;
    world.streams[0]?.end();
    expect(await outcome).toMatchObject({ code: "agent-exited" });
    expect(world.count("GET /event")).toBe(6);
  });

  it("is not reopened once the process is gone, when its port may be another's", async () => {
    const world = await connect();
    const { outcome } = await world.startTurn();
    world.stdout.end();
    world.streams[0]?.end();
    expect(await outcome).toMatchObject({ code: "agent-exited" });
    expect(world.count("GET /event")).toEqual(1);
    expect(world.count(ABORT)).toEqual(0);
  });
});

describe("a turn", () => {
  it("fails on an oversized frame, and is aborted", async () => {
    const world = await connect();
    const { outcome } = await world.startTurn();
    world.send("message.part.updated", { part: words("x".repeat(33 * 1024 * 1024)) });
    expect(await outcome).toMatchObject({ code: "frame-too-large" });
    await world.connection.finish();
    expect(world.reply()).toEqual("");
    expect(world.count(ABORT)).toEqual(1);
  });

  it.for([PROMPT, "POST /permission/first/reply"])("does not repeat an unanswered %s", async (route) => {
    const world = await connect();
    world.replies[route] = HANG_UP;
    const { outcome } = await world.startTurn();
    world.send("permission.asked", permission("first"));
    if (route !== PROMPT) (await until(() => world.asked[0])).answer({ type: "option", id: "once" });
    expect(await outcome).toMatchObject({ code: "agent-exited" });
    expect(world.count(route)).toBe(1);
  });

  it.for(["in the stream", "while the stream is down"])("fails if another answers a request %s", async (when) => {
    const world = await connect();
    const { outcome } = await world.startTurn();
    world.send("permission.asked", permission("first"));
    const { withdrawn } = await until(() => world.asked[0]);
    if (when === "in the stream") world.send("permission.replied", { requestID: "first", reply: "once" });
    else world.streams[0]?.end();
    expect(await outcome).toMatchObject({ code: "permission-bypassed" });
    await world.connection.finish();
    expect(withdrawn.aborted).toEqual(true);
    expect(world.count(ABORT)).toEqual(1);
  });

  it("withdraws the requests that a rejection takes with it", async () => {
    const world = await connect();
    const { outcome } = await world.startTurn();
    for (const id of ["first", "second"]) world.send("permission.asked", permission(id));
    const second = await until(() => world.asked[1]);
    world.asked[0]?.answer({ type: "option", id: "reject" });
    await until(() => world.count("POST /permission/first/reply"));
    for (const requestID of ["first", "second"]) world.send("permission.replied", { requestID, reply: "reject" });
    await until(() => second.withdrawn.aborted);
    world.send("session.status", { status: { type: "idle" } });
    expect(await outcome).toMatchObject({ state: "interrupted" });
  });

  it("takes neither another session's text nor its end for its own", async () => {
    const world = await connect();
    const { outcome, info } = await world.startTurn();
    world.send("message.part.updated", { sessionID: "ses_2", part: words("Other.", "prt_2") });
    world.send("session.status", { sessionID: "ses_2", status: { type: "idle" } });
    world.send("message.part.updated", { part: words("Own.") });
    world.send("message.updated", { info: { ...info, finish: "stop" } });
    world.send("session.status", { status: { type: "idle" } });
    expect(await outcome).toMatchObject({ state: "completed" });
    expect(world.reply()).toBe("Own.");
  });

  it("shows policy where a patch moves a file", async () => {
    const world = await connect();
    await world.startTurn();
    const files = [{ filePath: "/work/a", movePath: "/elsewhere/b", patch: "@@" }];
    world.send("permission.asked", { id: "first", permission: "edit", metadata: { filepath: "a", files } });
    expect((await until(() => world.asked[0])).request).toMatchObject({
      action: { toolKind: "edit", paths: ["/work/a", "/elsewhere/b"], diffs: [{ path: "/work/a", patch: "@@" }] },
    });
  });
});

describe("attestation", () => {
  it.for([
    { fault: "rules", change: { permission: [{ permission: "*", pattern: "*", action: "allow" }] }, patches: 1 },
    { fault: "directory", change: { directory: "/elsewhere" }, patches: 0 },
    { fault: "id", change: { id: "ses_2" }, patches: 0 },
  ])("fails on the wrong $fault", async ({ change, patches }) => {
    const world = await connect();
    Object.assign(world.session, change);
    await expect(world.connection.attest?.()).rejects.toMatchObject({ code: "attestation-failed" });
    expect(world.count(`PATCH /session/${sessionID}`)).toBe(patches);
  });
});
