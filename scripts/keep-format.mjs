// Writes test/fixtures/NAME with the built CLI: a home with its repository, a receipt, and what the commands said of them.
// Run it once for each released format, and never change what it wrote.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";

const out = resolve("test/fixtures", process.argv[2]);
// Paths are stored, so none may be this machine's own.
const root = "/tmp/belay-fixture";
const [home, cwd, agent, node] = ["home", "repository", "agent", "bin/node"].map((name) => join(root, name));
const env = { PATH: `${root}/bin:/usr/bin:/bin`, HOME: root, BELAY_HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
const cli = resolve("dist/cli.cjs");
function belay(...args) {
  const { status, stdout } = spawnSync(node, [cli, ...args, "--json"], { cwd, env, encoding: "utf8" });
  assert.notEqual(status, 2, stdout);
  return stdout;
}
const json = (...args) => JSON.parse(belay(...args));

const SCRIPT = `export const data = null;
export default {
  async turn(agent, prompt) {
    if (prompt === "crash") process.exit(1);
    if (prompt.startsWith("Review")) return void agent.say('{"verdict":"passed","summary":"Fine.","findings":[]}');
    if (!prompt.startsWith("write")) return void agent.say("An answer.");
    const path = prompt.slice(6);
    // Slowly, so that the journal has a pack.
    for (const word of "I had better ask first. ".split(/(?<= )/)) {
      await agent.think(word);
      await new Promise((resolve) => setTimeout(resolve, 150));
    }
    await agent.ask({ title: "Write " + path, kind: "edit", locations: [{ path }] });
    agent.write(path, "é\\n");
    const content = [{ type: "diff", path, newText: Array.from({ length: 2000 }, (_, n) => n).join("\\n") }];
    await agent.update({ sessionUpdate: "tool_call", toolCallId: "call", status: "completed", content });
    await agent.say("Wrote " + path);
  },
};`;

for (const folder of [out, root, home, cwd, agent]) mkdirSync(folder);
let board;
try {
  cpSync(process.execPath, node);
  cpSync("test/support/fake-agent.mjs", join(agent, "agent.mjs"));
  const fake = { adapter: "acp-stdio", command: node, args: [join(agent, "agent.mjs"), agent], statePaths: [agent] };
  for (const [path, content] of Object.entries({
    ".gitconfig": "[user]\nname = Belay\nemail = belay@localhost\n",
    "agent/script.mjs": SCRIPT,
    "home/config.yaml": JSON.stringify({ defaultRuntime: "fake", runtimes: { fake }, sandbox: { mode: "off" } }),
    "repository/notes.md": "Notes\n",
  }))
    writeFileSync(join(root, path), content);
  for (const args of [
    ["init", "--template=", "-b", "trunk"],
    ["add", "."],
    ["commit", "-m", "Start"],
  ])
    execFileSync("git", args, { cwd, env, stdio: "ignore" });

  // It holds the store open and is then killed, which leaves what follows in the write-ahead log, as a crash would.
  board = spawn(node, [cli, "board", "--no-open", "--port", "0"], { cwd, env });
  await once(board.stdout, "data");

  const merged = json("run", "write a.txt", "--approvals", "edits", "--check", "test -s a.txt").id;
  belay("send", merged, "write b.txt");
  assert.equal(json("review", merged).review.verdict, "passed");
  assert.equal(json("merge", merged).delivery.state, "merged");
  const confined = json("run", "write e.txt", "--approvals", "edits", "--sandbox", "required");
  assert.equal(confined.run.state, "completed");
  belay("receipt", merged, "--out", join(out, "receipt.json"));
  const open = json("run", "write c.txt", "--approvals", "edits", "--check", "test -s d.txt").id;
  const crashed = json("run", "crash").id;
  const backlog = json("run", "later", "--backlog", "--attach", "notes.md").id;
  const discussion = json("discuss", "a question").id;

  const commands = [merged, confined.id, open, crashed].flatMap((id) =>
    ["show", "logs", "diff"].map((name) => [name, id]),
  );
  commands.push(["list"], ["discussions", discussion], ["receipt", merged]);
  const said = commands.map((args) => ({ args, output: belay(...args) }));
  writeFileSync(join(out, "said.json.gz"), gzipSync(JSON.stringify({ root, open, backlog, said })));
  board.kill("SIGKILL");
  await once(board, "exit");
  assert.ok(statSync(join(home, "store.db-wal")).size > 0, "the log was checkpointed");
  execFileSync("tar", ["-czf", join(out, "files.tgz"), "--numeric-owner", "-C", root, "home", "repository"]);
} finally {
  board?.kill("SIGKILL");
  rmSync(root, { recursive: true });
}
