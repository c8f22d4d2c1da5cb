import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, it, onTestFinished } from "vitest";
import { freePort } from "../../scripts/temporal.mjs";
import { VERSION } from "../../src/model/version.ts";
import { startBoard } from "../support/board.ts";
import { payloads } from "../support/cli.ts";
import { until } from "../support/scratch.ts";
import { useCluster } from "./support/cluster.ts";
import { requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";

const createCluster = useCluster();
requireSandbox();
requirePrerequisite(whyMissing("openssl"));

it("lets a worker's token touch only that worker's runs, and decide nothing", async () => {
  const { world, board, detach } = await createCluster();
  const post = async (token: string, worker: string, path: string, body = {}) => {
    const headers = { authorization: `Bearer ${token}`, "belay-worker": worker };
    const response = await fetch(`${board.origin}/api/${path}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    return response.ok ? response.json() : (await response.json()).error.code;
  };
  const offers = [{ runtime: "fake", operations: {}, capabilityDigest: "" }];
  const hello = { version: VERSION, name: "twin", said: "online", offers, confines: false, concurrency: 1, kept: [] };
  const [mine, theirs] = [(await world.json("worker", "token")).token, (await world.json("worker", "token")).token];
  expect(await post(board.token, "a", "worker/hello", hello)).toBe("unauthorized");
  expect(await post(mine, "a", "worker/hello", { ...hello, version: "0.0.0" })).toBe("version-mismatch");
  expect((await post(mine, "a", "worker/hello", hello)).name).toEqual("twin");
  expect((await post(theirs, "b", "worker/hello", hello)).name).toEqual("twin-2");
  expect(await post(theirs, "a", "worker/hello", hello)).toBe("forbidden");

  const [task, bystander] = [await detach("work", "--approvals", "ask", "--check", "true"), await detach("other")];
  const at = `worker/${task.id}/${task.run.id}/0`;
  expect(await post(mine, "a", `worker/${task.id}/${task.run.id}/1/take`)).toBe("fenced");
  const order = await post(mine, "a", `${at}/take`);
  expect(await post(mine, "a", `${at}/take`)).toEqual(order);
  const calls = {
    take: {},
    pack: { have: [] },
    commands: { received: [] },
    reply: {},
    fork: {},
    write: { number: 1, write: { type: "entries", entries: [] } },
  };
  for (const [name, body] of Object.entries(calls))
    expect([await post(theirs, "b", `${at}/${name}`, body), await post(theirs, "a", `${at}/${name}`, body)]).toEqual([
      "fenced",
      "forbidden",
    ]);
  expect(
    await post(theirs, "b", `${at}/settle`, { outcome: null, commit: null, state: null, orphaned: false }),
  ).toEqual({
    returned: false,
  });

  let number = 1;
  const write = async (next: object) => {
    const answer = await post(mine, "a", `${at}/write`, { number, write: next });
    if (typeof answer !== "string") number++;
    return answer;
  };
  const add = (kind: string, payload: object) => write({ type: "entries", entries: [{ kind, payload }] });
  const manifest = (approvals: string) => ({
    digest: "",
    warnings: [],
    confined: false,
    sandbox: null,
    toolServers: [{}],
    settings: { approvals },
    runtime: { operations: {} },
    workspace: { worktree: "/" },
    launcher: { runtime: "fake", environment: { names: [], sensitive: [] } },
  });
  expect(await add("run.placed", { manifest: manifest("all") })).toBe("forbidden");
  await add("run.placed", { manifest: manifest("ask"), host: "twin-2" });
  const options = [{ id: "yes", label: "Yes", effect: "allow", remembered: false }];
  const request = {
    id: "abc123",
    kind: "approval",
    title: "rm -rf",
    digest: "",
    options,
    action: { toolKind: "edit", paths: ["a"], command: null },
  };
  const approvals = ["person", "preset", "policy", "belay"].map((by) => ({
    status: "approved",
    by,
    option: 0,
    reason: "because",
  }));
  for (const resolution of approvals)
    expect(await write({ type: "open", request, resolution })).toMatch(/^(usage|forbidden)$/);
  await write({ type: "open", request, resolution: null });
  for (const resolution of approvals) expect(await write({ type: "close", id: request.id, resolution })).toBe("usage");
  expect(await post(mine, "a", `requests/${request.id}/decision`, { decision: { type: "approve" } })).toBe(
    "unauthorized",
  );
  const { tree } = order;
  const forgeries = {
    "request.closed": { id: request.id, status: "approved", by: "person" },
    "task.accepted": { tree, forced: [], explicit: true },
    "delivery.updated": { state: "merged" },
    "run.ended": { state: "completed" },
    "review.finished": { runtime: "fake", tree, verdict: "passed", summary: "", findings: [] },
    "checks.started": { names: [], tree },
    "check.finished": { name: "true", tree: "--output=/tmp/x", failure: null, durationMs: 1 },
    "steer.read": { id: bystander.run.id },
    "checks.changed-tree": { paths: [], tree, rerun: true },
    constructor: {},
  };
  for (const [kind, payload] of Object.entries(forgeries))
    expect([kind, await add(kind, payload)]).toEqual([kind, "forbidden"]);
  expect(await add("check.finished", { name: "true", tree, failure: null, durationMs: 1 })).toBe("forbidden");
  number++;
  expect(await add("message.delta", { text: "after a gap" })).toBe("journal-gap");

  const events = await world.events(task.id);
  expect(events.map(({ kind }) => kind)).toEqual(["run.started", "run.placed", "request.opened"]);
  expect(payloads(events, "run.placed")[0].host).toBe("twin");
  expect([(await world.show(task.id)).run.state, (await world.show(bystander.id)).run.state]).toEqual([
    "awaiting-input",
    "queued",
  ]);
});

it("confines a run if either side insists, and keeps the board from an agent on a worker", async () => {
  const { world, run, addWorker } = await createCluster();
  const open = await addWorker("open");
  expect((await run(";", "--sandbox", "required")).json.run.error).toMatchObject({ code: "sandbox-unavailable" });
  expect(open.machine.prompts()).toEqual([]);
  open.child.kill("SIGTERM");
  await open.done;

  const { machine } = open;
  machine.configure({
    runtimes: { fake: { ...machine.fake, statePaths: [machine.agentFolder] } },
    sandbox: { mode: "required", allowHosts: ["127.0.0.1"] },
  });
  const { child, done } = await addWorker("open", open);
  const board = child.spawnargs.find((arg) => arg.startsWith("http://"));
  const look = `agent.say(JSON.stringify([agent.fs.existsSync("${machine.home}/store.db"), "BELAY_WORKER_TOKEN" in process.env]))`;
  const { json: task } = await run(
    look,
    "--sandbox",
    "off",
    "--check",
    `curl -sSf --noproxy '' ${board}`,
    "--check",
    "git status",
  );
  expect(task.run.confined).toEqual(true);
  expect(task.run.reply).toEqual("[false,false]");
  expect(task.checks.map(({ status }) => status)).toEqual(["failed", "passed"]);
  expect(payloads(await world.events(task.id), "network.judged")).toMatchObject([{ refusal: "it is Belay's board" }]);

  child.kill("SIGTERM");
  await done;
  await addWorker("another");
  expect((await world.json("fork", task.id, ";", "--new-session")).run.error.code).toBe("sandbox-unavailable");
});

it("serves other machines over TLS and nothing but the workers' routes, and reaches Temporal with a client certificate", async () => {
  const { world, board, temporal, run, addWorker } = await createCluster();
  const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => join(world.root, name));
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync(
    "openssl",
    [...request.split(" "), "-addext", "basicConstraints=CA:FALSE", "-keyout", key, "-out", certificate],
    { stdio: "ignore" },
  );
  // The development server has no TLS of its own.
  const pem = { cert: readFileSync(certificate), key: readFileSync(key) };
  const front = createServer({ ...pem, ca: pem.cert, requestCert: true, ALPNProtocols: ["h2"] }, (near) => {
    const far = connect(temporal.port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  }).listen(0, "127.0.0.1");
  await once(front, "listening");
  onTestFinished(() => void front.close());

  const cluster = { temporal: `localhost:${front.address().port}`, ca: certificate, certificate, key };
  const port = await freePort();
  const { machine, kill, token } = await addWorker("one");
  await Promise.all([board.kill(), kill()]);
  world.configure({ cluster: { ...cluster, api: { listen: `127.0.0.1:${port}`, certificate, key } } });
  await startBoard(world);
  machine.configure({ cluster });
  const start = (env: object) =>
    machine.start(["worker", "--board", `https://localhost:${port}`], { env: { BELAY_WORKER_TOKEN: token, ...env } });
  expect((await start({}).done).stderr).toMatch(/self-signed certificate.*\n.*NODE_EXTRA_CA_CERTS/);
  const worker = start({ NODE_EXTRA_CA_CERTS: certificate });
  onTestFinished(() => worker.child.kill("SIGKILL") && worker.done);
  await until(() => worker.output.stdout);
  expect((await run('agent.say("over TLS")')).json.run).toMatchObject({ state: "completed", reply: "over TLS" });
  const get = [
    "-s",
    "--cacert",
    certificate,
    "-H",
    `Authorization: Bearer ${board.token}`,
    "-w",
    " %{http_code}",
    `https://localhost:${port}/api/tasks`,
  ];
  expect(execFileSync("curl", get, { env: { PATH: process.env.PATH }, encoding: "utf8" })).toMatch(/ 404$/);
});
