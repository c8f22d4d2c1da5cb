import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Event, Request, Task } from "../../src/index.ts";
import { canRunHere, type Place, runHere } from "./in-process.ts";
import { until } from "./scratch.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));

interface Setting extends Place {
  /** Put before the command, to run it somewhere else. */
  prefix?: string[];
  /** Only `start` then runs the built CLI. */
  inProcess?: boolean;
}

function withJson(result: { code: number; stdout: string; stderr: string }) {
  return {
    ...result,
    get json() {
      return JSON.parse(result.stdout);
    },
  };
}

/** The CLI, as a user in one folder with one environment would run it. */
export function cliIn(place: Setting) {
  function start(args: string[], { input, ...override }: Partial<Setting> & { input?: string | Buffer } = {}) {
    const [command, ...rest] = [...(override.prefix ?? place.prefix ?? []), process.execPath, CLI, ...args];
    const child = spawn(command, rest, { cwd: override.cwd ?? place.cwd, env: { ...place.env, ...override.env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const)
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.stdin.on("error", () => {}).end(input);
    const done = once(child, "close").then(([code]) => withJson({ code, ...output }));
    return { child, output, done };
  }

  const belay = (...args: string[]) =>
    place.inProcess && canRunHere(args, place) ? runHere(args, place).then(withJson) : start(args).done;
  const json = async (...args: string[]) => (await belay(...args, "--json")).json;

  // A test that fails half way must not leave a supervisor behind.
  onTestFinished(async () => {
    const batches = await json("batches").catch(() => []);
    for (const { id, endedAt } of Array.isArray(batches) ? batches : [])
      if (!endedAt) await belay("batches", id, "--stop");
    const tasks = await json("list").catch(() => []);
    for (const task of Array.isArray(tasks) ? tasks : [])
      if (task.run?.supervisorPid || task.course) await belay("stop", task.id);
    if (!existsSync(join(place.env.BELAY_HOME ?? "/", "designs"))) return;
    for (const { id, outcome } of await json("designs")) if (outcome === null) await belay("stop", id);
  });

  return {
    start,
    belay,
    json,
    show: (id: string): Promise<Task> => json("show", id),
    async events(id: string): Promise<Event[]> {
      const { stdout } = await belay("logs", id, "--json");
      return stdout
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
    },
    // A look that starts a process takes time from the agent that is waited for.
    pendingRequest: (): Promise<Request> => until(async () => (await json("inbox"))[0], place.inProcess ? 25 : 250),
  };
}

export function payloads(events: Event[], kind: Event["kind"]) {
  return events.filter((event) => event.kind === kind).map(({ payload }) => payload);
}
