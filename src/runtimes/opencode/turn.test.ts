import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { checkedHost } from "../../../test/support/checked-host.ts";
import { holds } from "../../../test/support/fuzz.ts";
import { damaged } from "../../../test/support/mutate.ts";
import { isObject } from "../../model/json.ts";
import { parseBounded, parseReply } from "../wire.ts";
import { opencode } from "./profile.ts";
import { Turn } from "./turn.ts";

// A request would wait for seconds for a tool call that was damaged.
vi.mock("../../process/time.ts", async (original) => {
  const time = await original<typeof import("../../process/time.ts")>();
  return { ...time, within: (_: number, work: Promise<unknown>) => Promise.race([work, time.TIMED_OUT]) };
});

const sessionID = "ses";
const tokens = { input: 1, output: 2, reasoning: 3, cache: { read: 4, write: 5 } };
const info = { id: "msg", role: "assistant", time: { created: 2 ** 50 } };
const tool = (name: string, state: object) => ({
  part: { id: name, messageID: "msg", type: "tool", tool: name, callID: name, state },
});
const files = [{ filePath: "a", movePath: "b", patch: "@@" }];
const EVENTS: [type: string, properties: object][] = [
  ["message.updated", { info: { ...info, id: "other", cost: 0.5, tokens } }],
  ["message.part.updated", { part: { id: "words", messageID: "msg", type: "text", text: "One" } }],
  ["message.part.delta", { partID: "words", field: "text", delta: " two" }],
  ["message.part.updated", tool("bash", { status: "running", input: { command: "ls" }, metadata: { output: "a" } })],
  ["message.part.updated", tool("bash", { status: "error", error: "no", metadata: { exit: 1 } })],
  ["message.part.updated", tool("edit", { status: "completed", output: "done", metadata: { files } })],
  [
    "message.part.updated",
    tool("todowrite", { status: "completed", input: { todos: [{ content: "step", status: "completed" }] } }),
  ],
  ["session.status", { status: { type: "retry", attempt: 2, message: "busy" } }],
  ["session.error", { error: { name: "APIError", data: { message: "no", statusCode: 500 } } }],
];
const REQUESTS: [type: string, properties: object][] = [
  [
    "permission.asked",
    { id: "p", permission: "bash", patterns: ["ls"], metadata: { files }, tool: { messageID: "msg", callID: "bash" } },
  ],
  ["question.asked", { id: "q", questions: [{ question: "Which?", multiple: true, options: [{ label: "A" }] }] }],
];

async function startTurn(agrees = true) {
  const checked = checkedHost(agrees);
  const posts: string[] = [];
  const server = {
    send: async (_: string, path: string) => void posts.push(path),
    get: async (path, schema) => parseReply(opencode, path, schema, []),
  };
  const context = { profile: opencode, host: checked.host, cwd: "/worktree", server, shell: { admit() {} } };
  const turn = new Turn(context, sessionID, 100);
  const outcome = turn.ended.catch((error: unknown) => error);
  const send = (type: string, properties: unknown) =>
    turn.onEvent({ type, properties: { sessionID, ...(isObject(properties) && properties) } });
  await send("session.status", { status: { type: "busy" } });
  await send("message.updated", { info });
  async function end() {
    await setImmediate();
    await send("message.updated", { info: { ...info, id: "last", finish: "stop" } });
    await send("session.status", { status: { type: "idle" } });
    checked.check();
    return outcome;
  }
  return { ...checked, posts, send, end, outcome };
}

it("completes a turn of damaged events, with valid events of its own", async () => {
  const property = fc.asyncProperty(fc.tuple(...EVENTS.map(([, valid]) => damaged(valid))), async (events) => {
    const { send, end } = await startTurn();
    for (const [at, [type]] of EVENTS.entries()) await send(type, parseBounded(events[at].json()));
    expect(await end()).toEqual({ state: "completed", stopReason: "end_turn" });
  });
  await holds(property, 150);
});

it("answers a damaged request once, or else aborts the turn and says why", async () => {
  const request = fc.oneof(...REQUESTS.map(([type, valid]) => fc.tuple(fc.constant(type), damaged(valid))));
  const property = fc.asyncProperty(request, fc.boolean(), async ([type, { json }], agrees) => {
    const { send, end, posts } = await startTurn(agrees);
    await send(...EVENTS[3]);
    for (const _ of ["from the stream", "from a re-reading"]) await send(type, parseBounded(json()));
    const outcome = await end();
    if (outcome instanceof Error)
      expect({ code: outcome.code, posts }).toEqual({ code: "protocol-error", posts: ["/session/ses/abort"] });
    else expect(posts).toEqual([expect.stringMatching(/^\/(permission|question)\/[^/]*\/(reply|reject)$/)]);
  });
  await holds(property, 300);
});

it("takes word of an answer that it never gave for a bypass, however that word is damaged", async () => {
  const type = fc.constantFrom("permission.replied", "question.replied", "question.rejected");
  const property = fc.asyncProperty(type, damaged({ requestID: "p", reply: "once" }), async (name, { json }) => {
    const { send } = await startTurn();
    await expect(send(name, parseBounded(json()))).rejects.toMatchObject({ code: "permission-bypassed" });
  });
  await holds(property, 300);
});

// In quadratic time this would outlast the test's limit.
it("takes the stack off an error of a million blank lines", async () => {
  const { send, outcome } = await startTurn();
  const message = `no${"\n".repeat(1e6)}way`;
  await send("session.error", { error: { name: "APIError", data: { message: `${message}\n    at main` } } });
  await send("session.status", { status: { type: "idle" } });
  expect((await outcome).message.endsWith(message)).toBe(true);
});
