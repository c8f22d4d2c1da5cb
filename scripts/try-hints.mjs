// Follows each `npm install` hint of the `belay` on PATH as it is printed, and checks that it supplies what was missing.
// check-install.sh runs it, with a scratch home and prefix and no agents on PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const { HOME, PATH, npm_config_prefix, npm_config_cache, npm_config_registry } = process.env;
const options = {
  env: { HOME, PATH, npm_config_prefix, npm_config_cache, npm_config_registry, npm_config_offline: "true" },
  stdio: ["ignore", "pipe", "inherit"],
  encoding: "utf8",
  timeout: 300_000,
};

/** Agents call home, and an install script may start one, so they get only a loopback. */
const offline = (line) => ["--net", "--user", "--map-root-user", "sh", "-c", `ip link set lo up && exec ${line}`];
const runOffline = (line) => execFileSync("unshare", offline(line), options);
const commandIn = ({ hint }) => /`(npm install [^`]+)`/.exec(hint)?.[1];

function follow(command) {
  console.log(command);
  // Fills the cache, and runs nothing.
  execFileSync("sh", ["-c", `${command} --ignore-scripts --prefix ${resolve("downloads")}`], { stdio: "inherit" });
  console.log(runOffline(command));
}

async function temporalProblem() {
  const board = spawn("unshare", offline("belay board --no-open --port 0"), options);
  try {
    await once(board.stdout, "data");
    for (const end = Date.now() + 60_000; Date.now() < end; await sleep(500)) {
      const { problem } = JSON.parse(runOffline("belay workers --json"));
      if (problem?.code.startsWith("temporal-")) return problem;
    }
    assert.fail("The board said nothing of Temporal");
  } finally {
    board.kill("SIGINT");
    await once(board, "exit");
  }
}

const missing = JSON.parse(runOffline("belay runtimes --json"))
  .map(({ problem }) => problem)
  .filter(commandIn);
assert.ok(missing.length > 0, "No runtime has an install hint");
for (const problem of missing) {
  const command = commandIn(problem);
  const [, program] = /(\S+) is not on PATH/.exec(problem.message);
  follow(command);
  // npm quietly takes an older release when the latest asks for a newer Node.
  const latest = execFileSync("npm", ["view", command.split(" ").at(-1), "dist-tags.latest"], { encoding: "utf8" });
  const version = runOffline(`${program} --version`);
  assert.ok(version.includes(latest.trim()), `${program} says ${version}, and the latest is ${latest}`);
}

mkdirSync(join(HOME, ".belay"), { recursive: true });
writeFileSync(join(HOME, ".belay", "config.yaml"), 'cluster: { temporal: "127.0.0.1:7233" }\n');
follow(commandIn(await temporalProblem()));
// No server runs, so this is as far as a board with a working SDK gets.
assert.equal((await temporalProblem()).code, "temporal-unreachable");
