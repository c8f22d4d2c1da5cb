import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { TEMPORAL } from "../../scripts/temporal.mjs";
import { payloads } from "../support/cli.ts";
import { meet } from "../support/rendezvous.ts";
import { commitFiles, createRepository, filesHolding, git, until, writeFiles } from "../support/scratch.ts";
import { button, expectAccessible, shows, useBrowser } from "./support/browser.ts";
import { useCluster } from "./support/cluster.ts";

const createCluster = useCluster();
const open = useBrowser();
const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");
const packs = (home: string) =>
  filesHolding(join(home, "boards"), "PACK").filter((path) => /objects\/pack\/.*\.pack$/.test(path));

it("runs a task on a worker from setup to merge, and tells Temporal nothing but ids", async () => {
  const files = {
    "README.md": "the code is a wombat\n",
    ".gitignore": "installed\n",
    ".belay/config.yaml":
      "setup: echo x >> installed; echo made > lock\nchecks: { fixed: test -e installed -a -e fixed }\n",
  };
  const { world, run, addWorker, temporal } = await createCluster({ files, env: { SHOP_TOKEN: "made-up-shop-token" } });
  const data = {
    Belay: 'agent.write("fixed", "")',
    Review: `agent.say('{"verdict":"passed","summary":"Fine.","findings":[]}')`,
  };
  const worker = await addWorker("one", { data });
  writeFiles(world.root, { "notes.txt": "an attached numbat" });

  const prompt = 'agent.write("a.txt", "a quokka"); agent.say("made-up-shop-token")';
  const { code, json: task } = await run(prompt, "--fix", "1", "--attach", join(world.root, "notes.txt"));
  expect({ code, remote: task.remote, host: task.run.host, phase: task.phase }).toEqual({
    code: 0,
    remote: true,
    host: "one",
    phase: "review",
  });
  expect(task.checks).toEqual([{ name: "fixed", status: "passed", stale: false, host: "one" }]);
  expect([task.changes, task.setupChanges].map((list) => list.map(({ path }) => path))).toEqual([
    ["a.txt", "fixed"],
    [],
  ]);
  expect(read(task.worktree, "a.txt")).toBe("a quokka");
  expect(worker.machine.prompts()).toEqual([prompt, expect.stringContaining("Belay ran the checks")]);
  expect(JSON.stringify(worker.machine.received("session/prompt")[0])).toContain("an attached numbat");
  expect(payloads(await world.events(task.id), "setup.started")).toHaveLength(1);
  for (const home of [world.home, worker.machine.home]) expect(filesHolding(home, "made-up-shop-token")).toEqual([]);

  expect((await world.json("review", task.id)).review).toMatchObject({ verdict: "passed", stale: false, host: "one" });
  const here = await world.json("check", task.id);
  expect(here.checks).toEqual([{ name: "fixed", status: "passed", stale: false }]);
  expect(here.setupChanges).toEqual([{ path: "lock", status: "added" }]);
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
  expect((await world.belay("merge", task.id)).code).toBe(0);
  expect(read(world.repository, "a.txt")).toBe("a quokka");
  await world.belay("receipt", task.id, "--out", join(world.root, "receipt.json"));
  expect((await world.belay("verify", join(world.root, "receipt.json"))).code).toBe(0);

  const ask = (...args: string[]) =>
    execFileSync(TEMPORAL, ["workflow", ...args, "--address", temporal.address, "--output", "json"], {
      env: { HOME: world.user },
      encoding: "utf8",
    });
  const history = ask("show", "--workflow-id", `belay-${task.run.id}-0`);
  const carried = [...history.matchAll(/"data": ?"([^"]*)"/g)].map(([, data]) => JSON.parse(atob(data)));
  const ticket = { runId: task.run.id, taskId: task.id, generation: 0 };
  expect(carried).toEqual([ticket, `belay-${/belay-(\w{12})"/.exec(history)[1]}-worker-${worker.id}`, 60_000, ticket]);
  expect(history).toContain('"maximumAttempts": 1');

  await world.belay("rm", task.id);
  await worker.kill();
  const kept = worker.machine.log().find(({ cwd }) => cwd?.includes(task.id)).cwd;
  await addWorker("one", worker);
  await until(() => !existsSync(kept));
});

it("sends a worker only what it lacks, also from a shallow clone, and never overwrites a local edit", async () => {
  const large = execFileSync("head", ["-c", "300000", "/dev/urandom"]);
  const files = { large, "a.txt": "a\n", "b.txt": "b\n", ".gitignore": ".env\n" };
  const { world, addWorker } = await createCluster({ files });
  commitFiles(world.repository, { "c.txt": "c\n" });
  const clone = join(world.root, "clone");
  git(world.root, "clone", "--quiet", "--depth=1", `file://${world.repository}`, clone);
  const { machine } = await addWorker("one");
  const run = async (prompt: string) =>
    (await world.start(["run", prompt, "--remote", "--json", "--check", "git log"], { cwd: clone }).done).json;

  writeFiles(clone, { ".git/info/exclude": "cache\n" });
  const first = await run('agent.write("own", agent.fs.readFileSync("large").reverse()); agent.write("cache", "")');
  expect([first.checks[0], existsSync(join(first.worktree, "cache"))]).toMatchObject([
    { status: "passed", stale: false },
    false,
  ]);
  commitFiles(clone, { "d.txt": "d\n" });
  await run('agent.say(agent.fs.readFileSync("d.txt", "utf8"))');
  const { id, worktree } = first;
  const during = async (gate: string, theirs: string, ours: Record<string, string>) => {
    const sent = world.belay("send", id, `await agent.gate("${gate}"); ${theirs}`, "--json");
    await machine.noted(`at ${gate}`);
    writeFiles(worktree, ours);
    machine.openGate(gate);
    return sent;
  };

  writeFiles(worktree, { "a.txt": "mine, before\n" });
  const merged = await during("1", 'agent.fs.appendFileSync("a.txt", "theirs\\n")', { "b.txt": "mine, during\n" });
  expect(read(worktree, "a.txt")).toEqual("mine, before\ntheirs\n");
  expect(read(worktree, "b.txt")).toEqual("mine, during\n");
  expect(merged.json.checks[0]).toMatchObject({ status: "passed", stale: true });
  const sizes = packs(machine.home).map((path) => readFileSync(path).length);
  expect(sizes.length).toEqual(3);
  expect(sizes.filter((size) => size > 10_000).length).toEqual(1);

  const ignored = await during("2", 'agent.write(".gitignore", ""); agent.write(".env", "theirs")', { ".env": "mine" });
  expect(ignored.json.run.error.message).toEqual(expect.stringContaining("edits to .env"));
  expect(read(worktree, ".env")).toEqual("mine");
  await world.belay("rewind", id, ignored.json.run.id);
  await world.belay("rewind", id, "undo");
  expect(read(worktree, ".env")).toBe("mine");
  const clash = await during("3", 'agent.write("b.txt", "theirs\\n"); agent.write("e.txt", "e")', {
    "b.txt": "mine, again\n",
  });
  expect(clash.code).toEqual(1);
  expect(clash.json.run.error.code).toEqual("not-applied");
  expect(read(worktree, "b.txt")).toEqual("mine, again\n");
  expect(existsSync(join(worktree, "e.txt"))).toEqual(false);
  expect((await world.json("merge", id)).error.message).toContain("did not arrive");
  await world.belay("rewind", id, clash.json.run.id);
  expect(read(worktree, "b.txt")).toEqual("theirs\n");
  expect(read(worktree, "e.txt")).toEqual("e");
  await world.belay("rewind", id, "undo");
  expect(read(worktree, "b.txt")).toBe("mine, again\n");
});

it("keeps a worker's credential on the worker, also when the agent writes it to a file", async () => {
  const { world, run, addWorker } = await createCluster();
  const { machine, token } = await addWorker("one", {
    env: { MODEL_KEY: "made-up-model-key", DB_PASSWORD: "postgres" },
    passed: ["MODEL_KEY"],
  });
  const { json: task } = await run(
    'agent.say(process.env.MODEL_KEY); agent.write("key.bin", "\\0" + process.env.MODEL_KEY); agent.write("good", "postgres")',
  );
  expect(task.run).toMatchObject({ state: "completed", reply: "[redacted]", error: { code: "credential-in-files" } });
  expect(task.changes).toEqual([]);
  expect(git(task.worktree, "cat-file", "--batch-all-objects", "--batch")).not.toContain("made-up-model-key");

  const mended = await world.json("send", task.id, 'agent.fs.rmSync("key.bin")');
  expect({ error: mended.run.error, changes: mended.changes }).toEqual({
    error: null,
    changes: [{ path: "good", status: "added" }],
  });
  await world.belay("send", task.id, 'agent.write(".env", process.env.MODEL_KEY); agent.write(".gitignore", ".env")');
  await world.belay("rewind", task.id, mended.run.id);
  expect((await world.json("send", task.id, 'agent.fs.rmSync(".env")')).run.error.code).toBe("credential-in-files");
  expect((await world.json("send", task.id, ";")).run.error).toBe(null);
  expect(git(task.worktree, "cat-file", "--batch-all-objects", "--batch")).not.toContain("made-up-model-key");
  expect(filesHolding(world.home, "made-up-model-key")).toEqual([]);
  for (const folder of [world.home, machine.root]) expect(filesHolding(folder, token)).toEqual([]);
});

it("says why a run waits, keeps to a worker's limit over all its runtimes, races, forks, stops and drains", async () => {
  const { world, board, detach, addWorker } = await createCluster();
  const early = await detach('await agent.gate("early"); agent.write("a", "")');
  expect({ state: early.run.state, waiting: early.waiting }).toEqual({
    state: "queued",
    waiting: expect.stringContaining("No worker is online"),
  });
  const page = await open(board.url);
  await page.getByRole("link", { name: "Workers" }).click();
  await shows(page, "No worker has joined");

  const worker = await addWorker("one", { flags: ["--concurrency", "1"], twin: true });
  const { machine } = worker;
  await machine.noted("at early");
  const unoffered = await detach(";", "--runtime", "grok");
  expect(unoffered.waiting).toBe("No worker that is online has grok ready.");
  const racing = world.belay(
    "race",
    'agent.write("b", "")',
    "--runtime",
    "fake",
    "--runtime",
    "twin",
    "--remote",
    "--check",
    "test -e b",
    "--json",
  );
  await shows(page, "Every worker with twin is busy.");
  await expectAccessible(page);
  const { findings } = await world.json("doctor");
  expect(findings.slice(-3).map(({ name, message }) => `${name}: ${message}`)).toEqual([
    "temporal: the board is connected",
    "workers: one is online, with 1 of 1 run: fake, twin",
    expect.stringMatching(/^queue: 3 runs waiting\nNo worker that is online has grok ready/),
  ]);
  expect((await world.json("stop", unoffered.id)).busy).toBe(null);

  machine.openGate("early");
  const ranked = (await racing).json;
  expect(ranked.map(({ checks }) => checks[0].status)).toEqual(["passed", "passed"]);
  const spans = [await world.show(early.id), ...ranked].map(({ run }) => [run.startedAt, run.endedAt]).sort();
  expect(spans.flat()).toEqual(spans.flat().sort());

  const fork = await world.json("fork", early.id, 'agent.say(agent.sessionId + agent.fs.existsSync("a"))');
  expect(fork.run).toMatchObject({ host: "one", reply: expect.stringMatching(/-forktrue$/) });

  await page.getByRole("link", { name: "New task" }).click();
  await page.getByLabel("Prompt").fill('agent.write("partial", ""); await agent.hang()');
  await page.getByLabel("Run it on a worker").check();
  await button(page, /^Start/).click();
  await machine.noted("hanging");
  await shows(page, "On worker one");
  worker.child.kill("SIGTERM");
  await until(async () => (await world.json("workers")).workers[0].state === "draining");
  const late = await detach(";");
  expect(late.waiting).toBe("Every worker with fake is draining.");
  const stopped = await world.json("stop", page.url().split("/").at(-1));
  expect({ state: stopped.run.state, changes: stopped.changes }).toEqual({
    state: "interrupted",
    changes: [{ path: "partial", status: "added" }],
  });
  expect((await worker.done).code).toBe(0);
  expect((await world.show(late.id)).run.state).toBe("queued");
  expect(machine.prompts()).toHaveLength(5);
});

it("gives a worker the task's commits, submodules and Git LFS files, and takes them back", async () => {
  const { world, run, addWorker } = await createCluster({ files: { "README.md": "" } });
  const asUser = (command: string) =>
    execFileSync("sh", ["-ec", command], { cwd: world.repository, env: world.environment });
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  git(world.repository, "submodule", "add", createRepository(join(world.root, "library"), { f: "inner\n" }), "lib");
  asUser("git lfs install; git lfs track '*.bin'; echo large > old.bin; git add -A; git commit -m Large");
  await addWorker("one");
  const shell = (commands: string) =>
    `await new Promise((done) => agent.spawn("sh", ["-ec", ${JSON.stringify(commands)}]).on("close", () => done()))`;
  const commit = "git -c user.name=A -c user.email=a@example.com commit -q";
  const work = `cat old.bin lib/f > new.bin; (cd lib; echo more >> f; ${commit} -am Inner); git add -A; ${commit} -m Outer`;

  const { json: task } = await run(shell(work), "--check", "grep large new.bin && grep more lib/f");
  expect(task.checks[0].status).toEqual("passed");
  expect(read(task.worktree, "new.bin")).toEqual("large\ninner\n");
  expect([".", "lib"].map((path) => git(join(task.worktree, path), "log", "-1", "--format=%s"))).toEqual([
    "Outer",
    "Inner",
  ]);

  asUser(`git -C ${task.worktree} commit --allow-empty -m Mine`);
  await world.belay("send", task.id, shell("git log -2 --format=%s > log"));
  expect(read(task.worktree, "log")).toBe("Mine\nOuter\n");
  expect((await world.belay("merge", task.id)).code).toBe(0);
  expect(read(world.repository, "new.bin")).toBe("large\ninner\n");
});

it("runs checks side by side on a worker", async () => {
  const checks = { one: meet("$HOME", "one", "two"), two: meet("$HOME", "two", "one") };
  const files = { ".belay/config.yaml": JSON.stringify({ maxConcurrentChecks: 2, checks }) };
  const { run, addWorker } = await createCluster({ files });
  await addWorker("one");
  expect((await run("return")).json.checks).toMatchObject(Array(2).fill({ status: "passed", host: "one" }));
});
