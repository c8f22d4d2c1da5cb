import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { filesHolding, git, writeFiles } from "../support/scratch.ts";
import { opencode } from "./support/agents.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

const USER_SETTINGS = ".config/opencode/opencode.json";
const done = { say: "Done." };

it.for(["with", "without"])("uses all settings and rewrites none, the user's %s $schema", async (schema) => {
  const world = await withAgent(opencode, [done], {
    "AGENTS.md": "MARK_GUIDE",
    "packages/a/RULES.md": "MARK_PATTERN",
    "opencode.jsonc": '{ "instructions": ["packages/*/RULES.md"], /* ours */ "model": "scripted/blind", }',
    ".opencode/opencode.json": '{ "agent": { "build": { "variant": "high" } } }',
    ".opencode/agent/build.md": "---\ndescription: Builds\n---\nMARK_AGENT",
    ".opencode/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: MARK_SKILL\n---\nTidy up.",
  });
  const home = join(world.root, "user");
  const read = () => readFileSync(join(home, USER_SETTINGS), "utf8");
  const settings = schema === "with" ? read() : read().replace(/"\$schema".*/, "");
  writeFiles(home, { [USER_SETTINGS]: settings, ".config/opencode/AGENTS.md": "MARK_USER", "own.md": "MARK_VARIABLE" });
  const env = { OPENCODE_CONFIG_CONTENT: JSON.stringify({ instructions: [join(home, "own.md")] }) };

  const { json: task } = await world.start(["run", "work", "--json"], { env }).done;

  expect(task).toMatchObject({ run: { state: "completed" }, changes: [] });
  const request = await world.model.request(0);
  const marks = ["AGENT", "GUIDE", "PATTERN", "SKILL", "USER", "VARIABLE"];
  expect(request.match(/(?<=MARK_)[A-Z]+/g)?.sort()).toEqual(marks);
  expect(JSON.parse(request)).toMatchObject({ model: "blind", reasoning_effort: "high" });
  expect(git(task.worktree, "status", "--short", "--ignored")).toEqual("");
  expect(read()).toEqual(settings);
  expect(readdirSync(join(world.home, "tasks", task.id))).not.toContain("scratch");
});

it("asks although the settings allow everything, and keeps their denials", async () => {
  const permission = { "*": "allow", bash: { "*": "allow", "rm *": "deny" } };
  const steps = [
    { shell: "rm README.md" },
    { write: { path: "a.txt", content: "a\n" } },
    { shell: "touch b.txt" },
    { shell: "git push origin HEAD" },
    done,
  ];
  const files = { "README.md": "hello\n", "opencode.json": JSON.stringify({ permission }) };
  const world = await withAgent(opencode, steps, files);

  const task = await world.json("run", "work", "--approvals", "all");

  expect(payloads(await world.events(task.id), "request.closed")).toMatchObject([
    { title: "edit a.txt", status: "approved" },
    { title: "touch b.txt", status: "approved" },
    { title: "git push origin HEAD", status: "rejected", by: "policy" },
  ]);
  expect(task).toMatchObject({ run: { state: "completed" }, changes: [{ path: "a.txt" }, { path: "b.txt" }] });
  expect(world.model.requests.at(-1)).toContain("it pushes to a remote");
});

it("does not run a shell line that OpenCode would not ask about", async () => {
  const world = await withAgent(opencode, [{ shell: "> README.md" }, done]);
  expect(await world.json("run", "work")).toMatchObject({ run: { state: "completed" }, changes: [] });
  expect(world.model.requests[1]).toContain("Not run");
});

it("shows policy a command's directory, a fetch's address and an outside path, with no way to allow always", async () => {
  const world = await withAgent(opencode, [], { "src/a.txt": "a\n" });
  const outside = join(world.root, "outside.txt");
  const url = `${world.network.modelUrl}/page`;
  world.model.add(
    { tool: { name: "bash", input: { command: "cat a.txt | wc -l", workdir: "src" } } },
    { tool: { name: "webfetch", input: { url, format: "text" } } },
    { write: { path: outside, content: "x" } },
  );
  const { id } = await world.json("run", "work", "--detach");

  const command = await world.pendingRequest();
  expect(command).toMatchObject({
    action: { command: "cat a.txt | wc -l", cwd: join((await world.show(id)).worktree, "src") },
    options: [{ id: "once" }, { id: "reject" }],
  });
  await world.belay("approve", command.id);
  const fetching = await world.pendingRequest();
  expect(fetching).toMatchObject({ actionClass: "network", action: { urls: [url] } });
  await world.belay("approve", fetching.id);
  expect(await world.pendingRequest()).toMatchObject({ objection: `${outside} is outside the worktree` });
  expect(existsSync(outside)).toBe(false);
});

it("wants a password that commands do not get, and stores no provider's key", async () => {
  const steps = [
    { shell: 'echo "password=[$OPENCODE_SERVER_PASSWORD] settings=[$OPENCODE_CONFIG_CONTENT]"' },
    // It is alone in its network, so it has its usual port.
    { shell: `node -e 'fetch("http://127.0.0.1:4096/permission").then((r) => console.log("status", r.status + "!"))'` },
    { say: "The key is made-up-provider-key." },
  ];
  const world = await withAgent(opencode, steps);
  const running = world.json("run", "work");
  for (const _ of steps.slice(0, 2)) await world.belay("approve", (await world.pendingRequest()).id);

  expect((await running).run).toMatchObject({ state: "completed", reply: expect.stringContaining("The key is") });
  expect(world.model.requests[2]).toMatch(/password=\[\] settings=\[\].*status 401!/s);
  expect(filesHolding(world.home, "made-up-provider-key")).toEqual([]);
});

it("gives runs that overlap a server each", async () => {
  const world = await withAgent(opencode, [{ hang: "Busy." }, done]);
  const first = await world.json("run", "wait", "--detach");
  await world.model.request(0);
  expect((await world.json("run", "work")).run).toMatchObject({ state: "completed", reply: "Done." });
  expect((await world.json("stop", first.id)).run).toMatchObject({ state: "interrupted", reply: "Busy." });
});

it("says that nobody is signed in when no provider is connected", async () => {
  const world = await withAgent({ ...opencode, signIn: "none" }, []);
  const { stdout, stderr } = await world.belay("run", "work");
  expect(stdout + stderr).toContain("OpenCode is installed but not signed in.");
});
