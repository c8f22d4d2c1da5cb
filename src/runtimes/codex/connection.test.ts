import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { describe, expect, it, vi } from "vitest";
import type { AgentAnswer, AgentEntry, AgentRequest } from "../adapter.ts";
import { CodexConnection } from "./connection.ts";
import { codex } from "./profile.ts";

const cwd = "/worktree";
const threadId = "thread";
const asking = { cwd, approvalPolicy: "untrusted", approvalsReviewer: "user" };
const opened = {
  ...asking,
  thread: { id: threadId },
  model: "seeing",
  reasoningEffort: "high",
  runtimeWorkspaceRoots: [cwd],
  activePermissionProfile: { id: ":read-only" },
  sandbox: { type: "readOnly" },
};
const working = {
  ...asking,
  environments: [{ runtimeWorkspaceRoots: [cwd] }],
  activePermissionProfile: { id: "belay" },
  sandboxPolicy: { type: "workspaceWrite" },
};
const listed = (model: string, inputModalities: string[], efforts: string[]) => ({
  model,
  inputModalities,
  defaultReasoningEffort: efforts[0],
  supportedReasoningEfforts: efforts.map((reasoningEffort) => ({ reasoningEffort })),
});

/** A connection to an app server that gives `replies`, and otherwise behaves. */
function connect(replies: Record<string, object> = {}, settings: object = working) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const heard: { id?: unknown; method?: string; params?: object }[] = [];
  const entries: AgentEntry[] = [];
  const send = (message: object) => stdout.write(`${JSON.stringify(message)}\n`);
  const notify = (method: string, params: object) => send({ method, params: { threadId, ...params } });
  const results: Record<string, object> = {
    "account/read": { account: null, requiresOpenaiAuth: false },
    "config/read": { config: {} },
    "model/list": { data: [listed("seeing", ["text", "image"], ["low", "high"]), listed("blind", ["text"], ["low"])] },
    "thread/read": opened,
    "thread/start": opened,
    "thread/resume": opened,
    "thread/fork": opened,
    ...replies,
  };
  createInterface(stdin).on("line", (line) => {
    const { id, method } = heard[heard.push(JSON.parse(line)) - 1] ?? {};
    if (!method) return;
    send({ id, result: results[method] ?? {} });
    if (method === "thread/settings/update") notify("thread/settings/updated", { threadSettings: settings });
    if (method === "turn/start") notify("turn/started", { turn: { id: "turn", status: "inProgress" } });
  });
  const ask = vi.fn(async (_: AgentRequest): Promise<AgentAnswer> => ({ type: "declined" }));
  const host = {
    emit: (entry: AgentEntry) => void entries.push(entry),
    ready: async () => {},
    hide: vi.fn(),
    hideAccount() {},
    noteProgress() {},
    ask,
  };
  const context = { profile: codex, host, cwd, repository: null, approvals: "ask", env: {} } as const;
  const connection = new CodexConnection({ stdin, stdout }, context);
  const open = (operation: "create" | "resume" | "fork" = "create") =>
    connection.openSession({ operation, sessionId: threadId, costSoFar: 0 });
  const received = (method: string) => vi.waitUntil(() => heard.find((message) => message.method === method));
  return {
    connection,
    host,
    entries,
    stdout,
    notify,
    open,
    received,
    async startTurn() {
      await open();
      const ended = connection.prompt([{ type: "text", text: "work" }]);
      await received("turn/start");
      return { ended };
    },
    request(method: string, params: object) {
      send({ id: method, method, params: { threadId, ...params } });
      return vi.waitUntil(() => heard.find(({ id }) => id === method));
    },
  };
}

describe("attestation", () => {
  it.for([
    ["permission profile", { activePermissionProfile: null }],
    ["sandbox", { sandbox: { type: "dangerFullAccess" } }],
    ["working directory", { cwd: "/elsewhere" }],
    ["workspace roots", { runtimeWorkspaceRoots: [cwd, "/"] }],
    ["approval policy", { approvalPolicy: "never" }],
    ["approval reviewer", { approvalsReviewer: "auto_review" }],
  ] as const)("opens no session whose %s differs", async ([name, change]) => {
    const reply = { ...opened, ...change };
    for (const operation of ["create", "resume", "fork"] as const) {
      const { open } = connect({ "thread/start": reply, "thread/resume": reply, "thread/fork": reply });
      const message = expect.stringContaining(`as its ${name},`);
      await expect(open(operation)).rejects.toMatchObject({ code: "permissions-mismatch", message });
    }
  });

  it("opens no session that is switched to another profile than Belay's", async () => {
    const { open } = connect({}, { ...working, activePermissionProfile: { id: ":danger-full-access" } });
    await expect(open()).rejects.toMatchObject({ code: "permissions-mismatch" });
  });

  it("fails and interrupts a turn whose permissions change", async () => {
    const { startTurn, notify, received } = connect();
    const { ended } = await startTurn();
    notify("thread/settings/updated", { threadSettings: { ...working, approvalPolicy: "never" } });
    await expect(ended).rejects.toMatchObject({ code: "permissions-mismatch" });
    expect(await received("turn/interrupt")).toMatchObject({ params: { turnId: "turn" } });
  });

  it("says so when Codex's sandbox cannot start", async () => {
    const { open, connection, entries } = connect({ "command/exec": { exitCode: 1, stderr: "bwrap: no namespace" } });
    await open();
    await connection.attest();
    expect(entries).toEqual([{ kind: "agent.notice", payload: { text: expect.stringMatching(/sandbox.*bwrap/) } }]);
  });
});

describe("a turn", () => {
  it("is not ended by a subagent's, and has no outcome if the process ends", async () => {
    const { startTurn, notify, stdout } = connect();
    const { ended } = await startTurn();
    notify("turn/completed", { threadId: "subagent", turn: { id: "other", status: "completed" } });
    stdout.end();
    await expect(ended).rejects.toMatchObject({ code: "agent-exited" });
  });

  it("is the only one: another that Codex starts is interrupted", async () => {
    const { startTurn, notify, received } = connect();
    const { ended } = await startTurn();
    notify("turn/completed", { turn: { id: "turn", status: "completed" } });
    notify("turn/started", { turn: { id: "unasked", status: "inProgress" } });
    expect(await ended).toMatchObject({ state: "completed" });
    expect(await received("turn/interrupt")).toMatchObject({ params: { turnId: "unasked" } });
  });

  it("takes the chosen model with an effort that it has", async () => {
    const { open, connection, received } = connect();
    await open();
    expect(connection.takesImages()).toBe(true);
    await connection.setControl("model", "blind");
    expect(connection.takesImages()).toBe(false);
    void connection.prompt([]);
    expect(await received("turn/start")).toMatchObject({ params: { model: "blind", effort: "low" } });
  });
});

describe("requests", () => {
  it("offers only to reject a change whose files were never announced", async () => {
    const { request, host } = connect();
    const reply = await request("item/fileChange/requestApproval", { itemId: "unseen" });
    expect(host.ask.mock.lastCall?.[0]).toMatchObject({ options: [{ effect: "reject" }] });
    expect(reply).toMatchObject({ result: { decision: "decline" } });
  });

  it("shows the paths of a wider sandbox, and grants nothing unless allowed", async () => {
    const { request, host } = connect();
    const reply = await request("item/permissions/requestApproval", {
      permissions: { fileSystem: { write: ["/etc"] } },
    });
    expect(host.ask.mock.lastCall?.[0]).toMatchObject({ action: { paths: ["/etc"] } });
    expect(reply).toHaveProperty("result.permissions", {});
  });

  it("marks a secret question, so that its answer is never stored", async () => {
    const { request, host } = connect();
    host.ask.mockResolvedValue({ type: "values", values: { pin: "8712" } });
    const questions = [{ id: "pin", question: "PIN?", isSecret: true, options: null }];
    const reply = await request("item/tool/requestUserInput", { questions });
    expect(reply).toMatchObject({ result: { answers: { pin: { answers: ["8712"] } } } });
    expect(host.ask.mock.lastCall?.[0]).toMatchObject({ fields: [{ secret: true }] });
  });

  it("answers one that it does not know, and keeps the account out of the journal", async () => {
    const { request, notify, entries } = connect();
    notify("account/updated", { email: "someone@example.com" });
    const reply = await request("account/chatgptAuthTokens/refresh", { previousAccountId: "someone" });
    expect(reply).toMatchObject({ error: { code: -32601 } });
    expect(entries).toEqual([{ kind: "agent.unknown", payload: { name: "account/chatgptAuthTokens/refresh" } }]);
  });
});
