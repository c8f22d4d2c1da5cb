import { once } from "node:events";
import { chmodSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { loadRoutes } from "../src/server/routes.ts";
import { startBoard } from "./support/board.ts";
import { commitFiles, filesHolding, git, until, writeFiles } from "./support/scratch.ts";
import { createWorld, killHard } from "./support/world.ts";

const ROUTES = Object.fromEntries((await loadRoutes()).map(({ operation }) => [operation.route, operation]));

const KEY = "sk-abcdefghijklmnopqrstuvwxyz0123";
const writes = { turn: (agent, prompt) => agent.write("notes.txt", `one\n${prompt.split("\n")[0].slice(0, 20)}\n`) };

async function createBoard(script: object = writes, setting = {}) {
  const world = createWorld(script, setting);
  const board = await startBoard(world);
  const create = async (more = {}) =>
    (await board.api("POST /tasks", { repository: world.repository, prompt: "do the work", ...more })).body;
  const finish = async (more = {}) => world.json("wait", (await create(more)).id);
  return { world, board, create, finish };
}

describe("access", () => {
  test("every route needs the token, in its header and nowhere else", async () => {
    const { board, world } = await createBoard();
    const { token, origin } = board;
    for (const route of [...Object.keys(ROUTES), "POST /token", "GET /openapi.json", "GET /nothing"]) {
      const [method, path] = route.replace(/\{\w+\}/g, "x").split(" ");
      for (const headers of [{}, { authorization: `Bearer ${token}0` }, { cookie: `token=${token}` }]) {
        const response = await fetch(`${origin}/api${path}?token=${token}`, { method, headers });
        expect({ route, status: response.status, code: (await response.json()).error.code }).toEqual({
          route,
          status: 401,
          code: "unauthorized",
        });
      }
    }
    expect((await board.api("GET /nothing")).status).toBe(404);
    expect((await board.api("POST /token")).body).toEqual({ token });
    expect(filesHolding(world.home, token)).toEqual([join(world.home, "board-token")]);
    expect(statSync(join(world.home, "board-token")).mode & 0o777).toBe(0o600);
  });

  test("another Host or Origin is refused, also with the token", async () => {
    const { board } = await createBoard();
    const status = (headers: object, path = "/api/cards") =>
      new Promise((resolve) =>
        request(
          `${board.origin}${path}`,
          { headers: { authorization: `Bearer ${board.token}`, ...headers } },
          (response) => resolve(response.resume().statusCode),
        ).end(),
      );
    for (const headers of [
      { host: `rebound.test:${board.port}` },
      { host: "localhost.rebound.test" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
    ])
      expect([await status(headers), await status(headers, "/")]).toEqual([403, 403]);
    expect(await status({ host: "localhost:9000", origin: "http://localhost:9000" })).toBe(200);
  });

  test("the pages hold no token, set no cookie, and load nothing from elsewhere", async () => {
    const { board } = await createBoard();
    const page = await fetch(`${board.origin}/tasks/any/changes`);
    const policy = page.headers.get("content-security-policy");
    expect(policy).toMatch(
      /^default-src 'none'; script-src 'self' 'wasm-unsafe-eval';.* img-src 'self' blob:;.* frame-ancestors 'none'/,
    );
    expect(page.headers.get("set-cookie")).toBeNull();
    expect(await page.text()).not.toContain(board.token);
    expect((await fetch(`${board.origin}/assets/..%2f..%2fcli.cjs`)).status).toBe(404);
  });

  test("the browser is given a ticket that fetches the token once", async () => {
    const world = createWorld();
    for (const opener of ["xdg-open", "open"]) {
      writeFiles(world.root, {
        [`bin/${opener}`]: `#!/bin/sh\necho "$1" >${world.root}/part && mv ${world.root}/part ${world.root}/opened\n`,
      });
      chmodSync(join(world.root, "bin", opener), 0o755);
    }
    const env = { PATH: `${world.root}/bin:${world.environment.PATH}` };
    const board = await startBoard({
      start: (args) =>
        world.start(
          args.filter((arg) => arg !== "--no-open"),
          { env },
        ),
    });
    await until(() => statSync(join(world.root, "opened"), { throwIfNoEntry: false }));
    const opened = readFileSync(join(world.root, "opened"), "utf8").trim();
    expect(opened).not.toContain(board.token);
    const ticket = { authorization: `Bearer ${opened.split("#ticket=")[1]}` };
    expect((await board.api("GET /cards", undefined, ticket)).status).toBe(401);
    expect((await board.api("POST /token", {}, ticket)).body.token).toBe(board.token);
    expect((await board.api("POST /token", {}, ticket)).status).toBe(401);
  });

  test("bad input is refused with its cause, and makes nothing", async () => {
    const { board, world, create } = await createBoard();
    expect((await create({ aprovals: "all" })).error.message).toContain("aprovals");
    expect((await create({ approvals: "most" })).error.message).toContain("approvals");
    expect((await create({ repository: "code/shop" })).error.message).toContain("must be a full path");
    expect((await create({ repository: join(world.root, "gone") })).error.code).toBe("not-a-repository");
    expect((await create({ attachments: [{ name: ".env", content: "eA==" }] })).error.code).toBe("attachment-refused");
    expect((await board.api("POST /tasks", [])).status).toBe(400);
    // The body is never ended, since the board hangs up on it, and a client that is still writing would see only that.
    for (const [size, body] of [
      [{ "content-length": 2 ** 21 }, "x"],
      [{}, "x".repeat(2 ** 20 + 1)],
    ]) {
      const headers = { authorization: `Bearer ${board.token}`, ...size };
      const sent = request(`${board.origin}/api/gc`, { method: "POST", headers }).on("error", () => {});
      sent.write(body);
      expect((await once(sent, "response"))[0].statusCode).toBe(413);
      sent.destroy();
    }
    expect((await board.api("GET /tasks/zzz")).status).toBe(404);
    expect(await world.json("list")).toEqual([]);
    const taken = await world.belay("board", "--no-open", "--port", board.port);
    expect({ code: taken.code, stderr: taken.stderr }).toEqual({
      code: 2,
      stderr: expect.stringContaining("another board has it"),
    });
  });
});

describe("a retried request", () => {
  test("makes one task and sends one prompt, at once, later, and after a restart", async () => {
    const { board, world } = await createBoard();
    const body = { repository: world.repository, prompt: "first" };
    const key = { "idempotency-key": "k" };
    const answers = await Promise.all([1, 2, 3].map(() => board.api("POST /tasks", body, key)));
    const { id } = answers[0].body;
    const send = (to) => to.api(`POST /tasks/${id}/send`, { prompt: "second" }, { "idempotency-key": "s" });
    await send(board);
    await board.kill();
    const again = await startBoard(world);
    answers.push(await again.api("POST /tasks", body, key), await send(again));
    expect(answers.map(({ status, body }) => [status, body.id])).toEqual(Array(5).fill([200, id]));
    expect((await again.api("POST /tasks", { ...body, prompt: "other" }, key)).status).toBe(400);
    expect((await again.api("POST /tasks", body, {})).body.error.message).toContain("Idempotency-Key");
    await world.belay("wait", id);
    expect(world.prompts()).toEqual(["first", "second"]);
    expect(await world.json("list")).toHaveLength(1);
    await world.belay("rm", id);
    expect((await again.api("POST /tasks", body, key)).body).toEqual({
      error: expect.objectContaining({ code: "outcome-unknown" }),
    });
  });

  test("is not run again if the board died while it worked on it", async () => {
    const { board, world } = await createBoard({ start: (agent) => agent.gate("start") });
    const ask = (to) =>
      to.api("POST /tasks", { repository: world.repository, prompt: "first" }, { "idempotency-key": "k" });
    const cut = ask(board).catch(() => "cut off");
    await world.noted("at start");
    await board.kill();
    world.openGate("start");
    expect(await cut).toBe("cut off");
    expect((await ask(await startBoard(world))).body.error.code).toBe("outcome-unknown");
    expect(world.prompts()).toEqual([]);
  });
});

describe("streams", () => {
  test("the journal resumes from its cursor across a restart, with no event lost or doubled", async () => {
    const { board, world, create } = await createBoard({
      turn: async (agent) => {
        await agent.say("before. ");
        await agent.gate("go");
        await agent.say("after.");
      },
    });
    const first = await board.listen("/events");
    const { id } = await create();
    await until(() => first().some(({ event }) => event.kind === "message.delta"));
    await board.kill();
    world.openGate("go");
    await world.belay("wait", id);
    const second = await (await startBoard(world)).listen(`/events?task=${id}&after=0`, {
      "last-event-id": first().at(-1).id,
    });
    await until(() => second().at(-1)?.event.kind === "run.ended");
    expect([...first(), ...second()].map(({ event }) => event)).toEqual(await world.events(id));
  });

  test("pages read backwards add up to the journal", async () => {
    const { board, world, finish } = await createBoard({
      turn: async (agent) => {
        for (let n = 0; n < 400; n++)
          await agent.update({ sessionUpdate: "tool_call", toolCallId: `c${n}`, title: "Read", status: "completed" });
      },
    });
    const { id } = await finish();
    const pages = [await board.get(`/tasks/${id}/events`)];
    while (pages[0].earlier) pages.unshift(await board.get(`/tasks/${id}/events?before=${pages[0].events[0].cursor}`));
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.flatMap(({ events }) => events.map(({ event }) => event))).toEqual(await world.events(id));
  });

  test("a card follows its task through a request, a lost supervisor, a dismissal and removal", async () => {
    const { board, world } = await createBoard({ turn: (agent) => agent.ask({ title: "Run it", kind: "execute" }) });
    const changes = await board.listen("/changes");
    const latest = () => changes().at(-1)?.card;
    const { id } = await world.detach();
    await until(() => latest()?.requests.length === 1);
    expect(latest()).toMatchObject({ id, phase: "in-progress", run: { state: "awaiting-input" }, trouble: null });
    await killHard(latest().run.supervisorPid);
    await until(() => latest().trouble);
    expect(latest()).toMatchObject({ requests: [], trouble: { kind: "recovery-required" } });
    await board.api(`PUT /tasks/${id}/dismissed`, { run: latest().trouble.runId });
    await until(() => latest().trouble === null);
    await world.belay("rm", id);
    await until(() => latest() === null);
    expect((await board.get("/cards")).cards).toEqual([]);
  });
});

describe("reviewing", () => {
  test("a viewed mark lasts until its file changes", async () => {
    const { board, finish } = await createBoard();
    const { id, worktree } = await finish();
    writeFiles(worktree, { "other.txt": "x\n" });
    const viewed = async () => (await board.get(`/tasks/${id}/diff`)).files.map((file) => [file.path, file.viewed]);
    for (const { path, version } of (await board.get(`/tasks/${id}/diff`)).files)
      await board.api(`PUT /tasks/${id}/viewed`, { path, version });
    writeFiles(worktree, { "other.txt": "y\n" });
    expect(await viewed()).toEqual([
      ["notes.txt", true],
      ["other.txt", false],
    ]);
  });

  test("comments go out once, exactly and as one message, and no secret in them stays", async () => {
    const { board, world, finish } = await createBoard();
    const { id } = await finish();
    const place = { path: "notes.txt", side: "new", line: 1, excerpt: "one" };
    for (const text of ["Rename this.", `Use ${KEY} here.`, "Never mind."])
      await board.api(`POST /tasks/${id}/comments`, { ...place, text });
    const saved = await board.get(`/tasks/${id}/comments`);
    expect(JSON.stringify(saved)).not.toContain(KEY);
    await board.api(`DELETE /tasks/${id}/comments/${saved[2].id}`);
    const comments = saved.slice(0, 2).map((comment) => comment.id);
    const sent = await Promise.all([1, 2].map(() => board.api(`POST /tasks/${id}/send`, { comments })));
    expect(sent.map(({ body }) => body.error?.code).sort()).toEqual(["comment-gone", undefined]);
    await world.belay("wait", id);
    expect(world.prompts().slice(1)).toEqual([
      `I have comments on these lines. Address each.\n\nnotes.txt:1\n> one\n\nRename this.\n\nnotes.txt:1\n> one\n\nUse ${KEY} here.`,
    ]);
    expect(await board.get(`/tasks/${id}/comments`)).toEqual([]);
    expect(filesHolding(world.home, KEY)).toEqual([]);
  });

  test("a secret in a file is masked in its diff and in its whole text", async () => {
    const { board, finish } = await createBoard();
    const { id, worktree } = await finish();
    writeFiles(worktree, { "README.md": `hello\n${KEY}\n` });
    const diff = await board.get(`/tasks/${id}/diff`);
    const { text } = await board.get(`/tasks/${id}/blobs/${/\.\.(\w+)/.exec(diff.files[0].patch)?.[1]}`);
    expect({ redacted: diff.redacted, text }).toEqual({ redacted: true, text: "hello\nsk-[redacted]\n" });
    expect(JSON.stringify(diff)).not.toContain(KEY);
  });

  test("a merge of other files than were looked at is refused, also with force", async () => {
    const { board, world, finish } = await createBoard();
    const { id, tree, worktree } = await finish();
    writeFiles(worktree, { "later.txt": "x\n" });
    expect((await board.api(`POST /tasks/${id}/merge`, { tree, force: true })).body.error.code).toBe("tree-changed");
    expect(git(world.repository, "rev-list", "--count", "trunk")).toBe("1");
  });
});

describe("the backlog", () => {
  test("a task waits without a worktree, and starts from its branch as that is then", async () => {
    const world = createWorld(writes);
    const written = await world.run("--backlog");
    expect({ code: written.code, json: written.json }).toMatchObject({
      code: 0,
      json: { phase: "backlog", worktree: null, run: null, unsent: ["do the work"] },
    });
    expect((await world.belay("show", written.json.id)).stdout).toContain(`belay start ${written.json.id}`);
    commitFiles(world.repository, { "newer.txt": "x\n" });
    expect(world.prompts()).toEqual([]);
    const starts = await Promise.all([1, 2].map(() => world.belay("start", written.json.id, "--json")));
    expect(starts.map(({ code }) => code).sort()).toEqual([0, 2]);
    expect(await world.show(written.json.id)).toMatchObject({
      phase: "review",
      baseCommit: git(world.repository, "rev-parse", "HEAD"),
    });
    expect(world.prompts()).toEqual(["do the work"]);
  });

  test("its prompt can be rewritten until it starts, and keeps its attachments", async () => {
    const { board, world, create } = await createBoard();
    const attachments = [{ name: "plan.md", content: Buffer.from("the plan").toString("base64") }];
    const { id, unsent } = await create({ backlog: true, prompt: `use ${KEY}`, attachments });
    const rewrite = async (prompt: string) => (await board.api(`PUT /tasks/${id}/prompt`, { prompt })).body.error?.code;
    expect(await rewrite(`${unsent[0]} please`)).toBe("placeholder-in-prompt");
    expect(await rewrite("Sort the list")).toBeUndefined();
    expect(filesHolding(world.home, KEY)).toEqual([]);
    expect(await world.json("start", id)).toMatchObject({
      title: "Sort the list",
      branch: `belay/${id}-sort-the-list`,
    });
    expect(JSON.stringify(world.received("session/prompt"))).toMatch(/Sort the list.*the plan/);
    expect(await rewrite("too late")).toBe("not-in-backlog");
  });
});

test("the OpenAPI document has every route, and real replies fit it", async () => {
  const { board, world, create, finish } = await createBoard({
    turn: (agent, prompt) => (prompt === "ask" ? agent.ask({ kind: "execute" }) : agent.write("a.txt", "a\n")),
  });
  const { id, run } = await finish({ checks: ["echo checked"] });
  await world.belay("review", id);
  await world.belay("accept", id, "--force");
  await create({ prompt: "ask" });
  await world.pendingRequest();
  const document = await board.get("/openapi.json");
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(operations.sort()).toEqual(Object.keys(ROUTES).sort());
  expect(Object.keys(document.components.schemas).filter((name) => !/^\w+$/.test(name))).toEqual([]);

  const ajv = new Ajv2020({ strict: false });
  const queries = {
    "/repository": `?repository=${world.repository}`,
    "/search": "?text=ask",
    "/completions": `?word=@&task=${id}`,
    "/tasks/{task}/tool-call": `?run=${run.id}&id=x`,
  };
  const readable = Object.entries(ROUTES).filter(
    ([route, { streams }]) =>
      route.startsWith("GET") && !streams && !/\{(blob|discussion|design|batch)\}|issues/.test(route),
  );
  for (const path of readable.map(([route]) => route.slice("GET ".length))) {
    const { status, body } = await board.api(
      `GET ${path.replace("{task}", id).replace("{runtime}", "fake")}${queries[path] ?? ""}`,
    );
    const fits = ajv.compile({
      ...document.paths[path].get.responses[200].content["application/json"].schema,
      components: document.components,
    });
    expect([path, status, fits(body) || fits.errors, fits("text")]).toEqual([path, 200, true, false]);
  }
});
