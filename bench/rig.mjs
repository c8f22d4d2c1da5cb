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

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const CLI = here("../dist/cli.js");

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => percentile(values, 0.5);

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

  const json = (...args) =>
    JSON.parse(
      execFileSync(process.execPath, [CLI, ...args, "--json"], { cwd, env, stdio: "pipe", maxBuffer: 2 ** 30 }),
    );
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
  return { cwd, home, env, json, serve, startBoard };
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
