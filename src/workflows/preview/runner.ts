// Runs a recipe inside one sandbox, where its services share a loopback. The recipe is its input, and each line of its
// output is a `Report`. Belay ends it, and all that it started, from outside.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { get } from "node:http";
import { type AddressInfo, connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { PreviewStep, Recipe, StepStatus } from "../../model/preview.ts";
import { describeExit, formatDuration } from "../../model/wording.ts";
import { TIMED_OUT, within } from "../../process/time.ts";

export type Report =
  | { type: "status"; name: string; status: StepStatus }
  | { type: "output"; name: string; text: string }
  | { type: "ready"; port: number }
  | { type: "failed"; name: string; reason: string; overdue: boolean; status?: number | undefined };

const HOST = "127.0.0.1";
const RETRY_MS = 100;
const LAST_WORDS_MS = 200;

const report = (message: Report): boolean => process.stdout.write(`${JSON.stringify(message)}\n`);

const { steps, open } = JSON.parse(await text(process.stdin)) as Recipe;
const ports = await allocatePorts(steps.flatMap(({ name, type }) => (type === "service" ? name : [])));
/** What each service last answered when it was asked whether it is ready. */
const statuses = new Map<string, number>();
const begun = new Map<string, Promise<void>>();

await Promise.all(steps.map(({ name }) => begin(name)));
report({ type: "ready", port: ports.get(open) as number });

/** All are held until the last is known, so that no two are alike. */
async function allocatePorts(names: string[]): Promise<Map<string, number>> {
  const servers = names.map(() => createServer().listen(0, HOST));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const allocated = servers.map(
    (server, position) => [names[position] as string, (server.address() as AddressInfo).port] as const,
  );
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return new Map(allocated);
}

/** Resolves once the step has succeeded or is ready. After a failure it never does. */
function begin(name: string): Promise<void> {
  const step = steps.find((each) => each.name === name) as PreviewStep;
  const done = begun.get(name) ?? Promise.all(step.needs.map(begin)).then(() => runStep(step));
  begun.set(name, done);
  return done;
}

async function runStep(step: PreviewStep): Promise<void> {
  const { name, type, cwd, timeoutMs } = step;
  const fail = (reason: string, overdue = false): Promise<never> => {
    report({ type: "failed", name, reason, overdue, status: statuses.get(name) });
    return new Promise(() => setInterval(() => {}, 60_000));
  };
  if (!existsSync(cwd)) return fail(`has no folder ${cwd}`);
  report({ type: "status", name, status: "running" });
  const child = shell(step, step.run, "pipe");
  const output = child.stdout?.setEncoding("utf8").on("data", (written: string) => {
    // A program that prints faster than Belay reads is slowed, and nothing piles up.
    if (report({ type: "output", name, text: written })) return;
    output?.pause();
    process.stdout.once("drain", () => output?.resume());
  });
  const ended = once(child, "exit").then(
    async ([code, signal]) => {
      await within(LAST_WORDS_MS, once(child, "close"));
      if (code !== 0 || type === "service") await fail(describeExit(code, signal));
    },
    (error: Error) => fail(`could not be started (${error.message})`),
  );
  if ((await within(timeoutMs, type === "job" ? ended : untilReady(step))) === TIMED_OUT)
    return fail(`${type === "job" ? "did not finish" : "was not ready"} within ${formatDuration(timeoutMs)}`, true);
  report({ type: "status", name, status: type === "job" ? "succeeded" : "ready" });
}

function shell({ name, cwd, env }: PreviewStep, command: string, output: "pipe" | "ignore"): ChildProcess {
  const variables = Object.fromEntries(
    [...ports].map(([each, port]) => [`${each.toUpperCase().replaceAll("-", "_")}_PORT`, String(port)]),
  );
  if (ports.has(name)) Object.assign(variables, { HOST, PORT: String(ports.get(name)) });
  const expand = (value: string): string =>
    value.replace(/\$\{?(\w*PORT)\b\}?/g, (whole, variable) => variables[variable] ?? whole);
  const own = Object.fromEntries(Object.entries(env).map(([variable, value]) => [variable, expand(value)]));
  return spawn("/bin/sh", ["-c", `exec 2>&1; ${command}`], {
    cwd,
    env: { ...process.env, ...variables, ...own },
    stdio: ["ignore", output, "ignore"],
  });
}

async function untilReady(step: PreviewStep): Promise<void> {
  // A service refuses connections until it is ready.
  while (!(await isReady(step).catch(() => false))) await sleep(RETRY_MS);
}

async function isReady(step: PreviewStep): Promise<boolean> {
  const { http, command } = step.ready;
  const port = ports.get(step.name) as number;
  if (command && (await once(shell(step, command, "ignore"), "exit"))[0] !== 0) return false;
  if (http) {
    const [response] = await once(
      get({ host: HOST, port, path: http, agent: false, headers: { accept: "text/html,*/*" } }),
      "response",
    );
    statuses.set(step.name, response.destroy().statusCode);
    return response.statusCode < 400;
  }
  if (command && step.name !== open) return true;
  const socket = connect(port, HOST);
  await once(socket, "connect");
  socket.destroy();
  return true;
}
