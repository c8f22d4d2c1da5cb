// What the benchmarks share: a scratch machine with the built CLI, and a few statistics.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openDatabase } from "../test/support/sqlite.mjs";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const CLI = here("../dist/cli.cjs");

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => percentile(values, 0.5);

/** Prints a figure beside its target, and fails the benchmark if it is higher. */
export function report(name, figure, most) {
  const verdict = figure <= most ? "met" : "MISSED";
  console.log(`  ${name}: ${figure.toFixed(figure < 10 ? 2 : 0)} (target ${most}: ${verdict})`);
  if (!(figure <= most)) process.exitCode = 1;
}

export async function timed(step) {
  const began = performance.now();
  await step();
  return performance.now() - began;
}

/** The results of each step. They take turns, so that a slow spell hits them alike, and a first round only warms caches. */
export async function alternate(rounds, steps) {
  const samples = steps.map(() => []);
  for (let round = 0; round <= rounds; round++) for (const [n, step] of steps.entries()) samples[n].push(await step());
  return samples.map((all) => all.slice(1));
}

export async function until(condition, everyMs = 50) {
  for (;;) {
    const value = await condition();
    if (value) return value;
    await sleep(everyMs);
  }
}

/** The CPU time that a process has used, and the memory that it holds now. Linux only. */
export function usageOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  const kilobytes = /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
  return { cpuMs: (Number(fields[11]) + Number(fields[12])) * 10, megabytes: kilobytes / 1024 };
}

/** Calls `body` with a maker of machines. All that they start is ended afterwards, and all that they write is removed. */
export async function withMachines(body) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "belay-bench-")));
  const children = [];
  try {
    return await body((name, settings) => createMachine(join(root, name), settings, children), root);
  } finally {
    await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A home with these settings, and a repository of 20 files. */
function createMachine(folder, settings, children) {
  const [cwd, home] = [join(folder, "repository"), join(folder, "belay")];
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: folder, BELAY_HOME: home };
  for (const path of [cwd, home]) mkdirSync(path, { recursive: true });
  for (let n = 0; n < 20; n++) writeFileSync(join(cwd, `file-${n}.txt`), `${n}\n`);
  writeFileSync(join(folder, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n");
  writeFileSync(join(home, "config.yaml"), JSON.stringify(settings));
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]])
    execFileSync("git", args, { cwd, env, stdio: "ignore" });

  const belay = (...args) =>
    execFileSync(process.execPath, [CLI, ...args], { cwd, env, stdio: "pipe", maxBuffer: 2 ** 30 });
  const json = (...args) => JSON.parse(belay(...args, "--json"));
  /** For a command that prints one line and keeps running. */
  const serve = async (args, more) => {
    const child = spawn(process.execPath, [CLI, ...args, "--json"], {
      cwd,
      env: { ...env, ...more },
      stdio: ["ignore", "pipe", "ignore"],
    });
    children.push(child);
    const [line] = await once(createInterface(child.stdout), "line");
    const first = JSON.parse(line);
    if (first.error) throw new Error(first.error.message);
    return { ...first, pid: child.pid };
  };
  const startBoard = async () => {
    const { url, pid } = await serve(["board", "--no-open", "--port", "0"]);
    const { origin, hash } = new URL(url);
    const headers = { authorization: `Bearer ${hash.replace("#token=", "")}` };
    const api = async (line, input) => {
      const [method, path] = line.split(" ");
      const response = await fetch(`${origin}/api${path}`, {
        method,
        headers: { ...headers, "idempotency-key": randomUUID() },
        body: JSON.stringify(input),
      });
      if (!response.ok) throw new Error(`${line}: ${await response.text()}`);
      return response.json();
    };
    return { url, origin, pid, headers, api };
  };
  return { cwd, home, env, belay, json, serve, startBoard };
}

/** Adds copies of the rows that fit `where`, with some columns replaced by SQL in which `n` counts the copies. */
export function copyRows({ home }, table, where, copies, replaced) {
  const db = openDatabase(home);
  const columns = db
    .prepare("SELECT name FROM pragma_table_info(?) WHERE name != 'position'")
    .all(table)
    .map(({ name }) => name);
  db.exec(`WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${copies})
    INSERT INTO ${table} (${columns}) SELECT ${columns.map((name) => replaced[name] ?? name)}
    FROM copies CROSS JOIN (SELECT * FROM ${table} WHERE ${where} LIMIT 1000)`);
  db.close();
}

/** Real tasks would take hours to make, so these are copies of one, and share its worktree. */
export function copyTask(machine, { id }, copies, prefix = "t") {
  const [taskId, runId] = [`printf('${prefix}%05d', n)`, (column) => `printf('${prefix}%05d', n) || ${column}`];
  copyRows(machine, "tasks", `id = '${id}'`, copies, { id: taskId });
  copyRows(machine, "runs", `taskId = '${id}'`, copies, { id: runId("id"), taskId });
  copyRows(machine, "events", `taskId = '${id}'`, copies, { runId: runId("runId"), taskId });
}

/** The variables that make each Node process note its peak memory, and a way to wait for the peak of one, in MB. */
export function watchPeaks({ home }) {
  const file = join(home, "peaks");
  writeFileSync(file, "");
  const noted = () => readFileSync(file, "utf8").split("\n");
  return {
    variables: { NODE_OPTIONS: `--require "${here("peak-memory.cjs")}"`, PEAK_MEMORY_FILE: file },
    peakOf: (script) =>
      until(
        () =>
          Number.parseInt(
            noted().find((line) => line.endsWith(script)),
            10,
          ) / 1024,
        10,
      ),
  };
}

/** From the start of `belay run` until its prompt leaves. `run` runs a command, and returns its output. */
export async function timeToPrompt(run) {
  const began = Date.now();
  const { id } = JSON.parse(await run(process.execPath, CLI, "run", "chunks 1", "--json"));
  const lines = (await run(process.execPath, CLI, "logs", id, "--json")).trim().split("\n");
  return Date.parse(lines.map((line) => JSON.parse(line)).find(({ kind }) => kind === "prompt.sent").at) - began;
}

/** Calls `step` for 0 to `count` - 1, a few at a time. */
export async function inTurns(count, atOnce, step) {
  const results = [];
  let next = 0;
  const lane = async () => {
    for (let n = next++; n < count; n = next++) results[n] = await step(n);
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
  return results;
}

export const scripted = (file, ...args) => ({
  adapter: "acp-stdio",
  command: process.execPath,
  args: [here(file), ...args.map(String)],
});

/** The settings of a machine whose one runtime is `agent.mjs`. */
export const benchAgent = (mode = "required") => ({
  runtimes: { bench: scripted("agent.mjs") },
  defaultRuntime: "bench",
  sandbox: { mode },
});
