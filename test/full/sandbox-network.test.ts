import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { startBoard } from "../support/board.ts";
import { filesHolding, scratchFolder, writeFiles } from "../support/scratch.ts";
import { createConfinedWorld, requireSandbox, serve } from "./support/confined-world.ts";
import { startPostgres, whyNoPostgres } from "./support/postgres.ts";
import { requirePrerequisite } from "./support/prerequisites.ts";

requireSandbox();

const direct = (url: string) => `curl -sS ${url}`;
const proxied = (url: string) => `curl -sS --noproxy '' ${url}`;

describe("this machine's ports", () => {
  it("are closed, also through the proxy and with everything approved", async () => {
    const server = await serve();
    const world = createConfinedWorld();
    const task = await world.sh(`${direct(server.url)}; ${proxied(server.url)}`, "--approvals", "all");
    expect(task.run).toMatchObject({ confined: true, network: "allowlist" });
    expect(task.run.reply).toContain(`Belay's sandbox blocked ${server.host}`);
    expect(server.requests).toEqual([]);
    expect(await world.payloadsOf(task.id, "network.judged")).toEqual([
      { host: server.host, refusal: "it is a local or private address" },
    ]);
  });

  it("open for the run once a person approves", async () => {
    const server = await serve();
    const world = createConfinedWorld();
    const task = await world.sh(`${proxied(server.url)}; ${proxied(server.url)}`, "--approvals", "ask", "--detach");
    const request = await world.pendingRequest();
    expect({ title: request.title, requests: server.requests }).toEqual({
      title: `Connect to ${server.host}`,
      requests: [],
    });
    await world.belay("approve", request.id);
    expect((await world.json("wait", task.id)).run.reply).toBe("reachedreached");
    expect(await world.payloadsOf(task.id, "network.judged")).toEqual([{ host: server.host, refusal: null }]);
  });

  it("open for the repository from then on with --always, in settings that keep their comments", async () => {
    const server = await serve();
    const world = createConfinedWorld();
    const file = join(world.home, "config.yaml");
    appendFileSync(file, "# mine\nrepositories:\n");
    const task = await world.sh(proxied(server.url), "--check", proxied(server.url), "--detach");
    await world.belay("approve", (await world.pendingRequest()).id, "--always");
    await world.belay("wait", task.id);
    expect((await world.sh(proxied(server.url))).run.reply).toBe("reached");
    expect(readFileSync(file, "utf8")).toContain("# mine");
  });

  it("leave no request behind when the run is stopped", async () => {
    const world = createConfinedWorld();
    const task = await world.sh(proxied((await serve()).url), "--approvals", "ask", "--detach");
    await world.pendingRequest();
    expect((await world.json("stop", task.id)).run.state).toBe("interrupted");
    expect(await world.json("inbox")).toEqual([]);
  });

  it("are forwarded one by one, as allowHosts names them", async () => {
    const [open, closed] = [await serve(), await serve()];
    const world = createConfinedWorld({ sandbox: { allowHosts: [`localhost:${open.port}`] } });
    const task = await world.sh(direct(open.url), "--check", direct(closed.url));
    expect({ reply: task.run.reply, status: task.checks[0].status, requests: closed.requests }).toEqual({
      reply: "reached",
      status: "failed",
      requests: [],
    });
    expect(await world.payloadsOf(task.id, "sandbox.blocked")).toEqual([
      { what: `connecting to localhost:${closed.port}`, hint: expect.stringContaining("sandbox.allowHosts") },
    ]);
  });

  it("never include the board's, whatever the settings say, and its token is hidden", async () => {
    const world = createConfinedWorld();
    const { origin, port, token } = await startBoard(world);
    world.configure({ sandbox: { mode: "required", allowHosts: [`localhost:${port}`] } });
    const script = `${direct(origin)}; ${proxied(origin)}; cat ${world.home}/board-token`;
    const { run } = await world.sh(script, "--approvals", "ask");
    expect(run.reply).toMatch(/it is Belay's board.*No such file/s);
    expect(run.reply).not.toMatch(new RegExp(`doctype|${token.slice(0, 6)}`, "i"));
    expect(run.blocked).toContainEqual({ what: expect.stringContaining("board"), hint: "no setting allows that." });
  });

  it("include the model endpoint that the user set, for the agent alone", async () => {
    const model = await serve();
    const world = createConfinedWorld({ env: { MODEL_BASE_URL: model.url }, passed: ["MODEL_BASE_URL"] });
    const task = await world.sh(direct(model.url), "--check", direct(model.url));
    expect({ reply: task.run.reply, status: task.checks[0].status }).toEqual({ reply: "reached", status: "failed" });
  });

  it("are all open with the host's network, which is labelled", async () => {
    const world = createConfinedWorld({ sandbox: { network: "host" } });
    const task = await world.sh(`${direct((await serve()).url)}; touch ~/new 2>/dev/null`);
    expect(task.run).toMatchObject({ reply: "reached", confined: false, network: "host" });
    expect(task.warnings).toEqual([expect.stringContaining("shares this machine's network")]);
    expect(existsSync(join(world.user, "new"))).toBe(false);
  });
});

it("asks before a name that is not on the allowlist is even looked up", async () => {
  const world = createConfinedWorld({ sandbox: { network: "allowlist" } });
  const task = await world.sh(proxied("http://elsewhere.invalid"), "--approvals", "edits", "--detach");
  const request = await world.pendingRequest();
  expect(request.title).toBe("Connect to elsewhere.invalid:80");
  await world.belay("reject", request.id);
  expect((await world.json("wait", task.id)).run.reply).toContain("it is not on the allowlist");
});

it("installs from an authenticated registry in setup, and shows its token to nothing after", async () => {
  const token = "made-up-registry-token";
  const source = scratchFolder();
  writeFiles(source, { "package/package.json": '{"name":"greet","version":"1.0.0"}', "package/index.js": "" });
  const tarball = execFileSync("tar", ["-czC", source, "package"]);
  const registry = await serve(({ url, headers }, response) => {
    if (headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    const version = { name: "greet", version: "1.0.0", dist: { tarball: `${registry.url}/greet.tgz` } };
    const listing = { name: "greet", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } };
    response.end(url === "/greet.tgz" ? tarball : JSON.stringify(listing));
  });
  const world = createConfinedWorld({
    files: {
      "package.json": '{"dependencies":{"greet":"1.0.0"}}',
      ".gitignore": "node_modules",
      ".belay/config.yaml": "setup: npm install --no-package-lock --no-audit --no-update-notifier",
    },
  });
  writeFiles(world.user, { ".npmrc": `registry=${registry.url}/\n//${registry.host}/:_authToken=${token}\n` });

  const hunt = `grep -rl ${token.slice(0, -1)}[n] ~ . "$npm_config_cache"`;
  const task = await world.sh(`cat ~/.npmrc; ${hunt}`, "--check", `node -r greet -e 0 && ! ${hunt}`);
  expect(task.run.reply?.trim()).toEqual(`registry=${registry.url}/`);
  expect(task.checks[0]?.status).toEqual("passed");
  expect(existsSync(join(world.user, ".npm"))).toBe(false);
  expect(filesHolding(world.home, token)).toEqual([]);
  expect(readFileSync(join(world.user, ".npmrc"), "utf8")).toContain(token);
});

describe("a real PostgreSQL", () => {
  requirePrerequisite(whyNoPostgres());

  it("is reached by a check once the repository's settings allow it", async () => {
    const { port, psql } = await startPostgres();
    const url = `postgres://tester@localhost:${port}/postgres`;
    const world = createConfinedWorld({ files: { ".env.example": `DATABASE_URL=${url}` }, env: { DATABASE_URL: url } });
    const query = (address: string) => `test "$(${psql} ${address} -Atc 'select 6 * 7')" = 42`;
    const before = await world.sh("true", "--check", query(url));
    expect(before.checks[0].status).toBe("failed");
    expect((await world.belay("show", before.id)).stdout).toContain(`add localhost:${port} to`);

    world.configure({ repositories: (await world.json("init")).repositories });
    expect((await world.sh("true", "--check", query('"$DATABASE_URL"'))).checks[0].status).toBe("passed");
  });
});
