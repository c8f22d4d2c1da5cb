// Puts scripted tasks through workers and through this machine alone, then loads one board. See docs/cluster.md.
import { mkdirSync, readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startTemporal } from "../scripts/temporal.mjs";
import { here, inTurns, median, percentile, scripted, timed, until, usageOf, withMachines } from "./rig.mjs";

const TASKS = 200;
const WORKERS = 4;
const RUNS_EACH = 2;
const ALONE = 9;
const LEVELS = [10, 50, 200, 500, 1000];
const LEVEL_MS = 15_000;
const OFFER_MS = 3000;
/** A supervisor's own pace while its agent streams. */
const BATCH_MS = 45;

const temporal = await startTemporal();
const cluster = { temporal: temporal.address };
try {
  if (process.argv[2] !== "ceiling") {
    const [local, remote] = [await putThrough(false), await putThrough(true)];
    const ratio = (name) => (remote[name] / local[name]).toFixed(2);
    console.log(`  remote against local: ${ratio("alone")} for a task alone, ${ratio("all")} for all ${TASKS}`);
  }
  await findCeiling();
} finally {
  await temporal.stop();
}

function putThrough(remote) {
  return withMachines(async (machine, root) => {
    const noted = join(root, "noted");
    mkdirSync(noted);
    const agents = { runtimes: { scripted: { ...scripted("cluster-agent.mjs", noted), statePaths: [noted] } } };
    const own = machine("board", {
      sandbox: { mode: "required" },
      maxConcurrentRuns: WORKERS * RUNS_EACH,
      ...(remote ? { cluster } : agents),
    });
    const board = await own.startBoard();
    const workers = await inTurns(remote ? WORKERS : 0, 1, (n) =>
      machine(`worker-${n}`, agents).serve(
        [
          "worker",
          "--board",
          board.origin,
          "--temporal",
          temporal.address,
          "--name",
          `w${n}`,
          "--concurrency",
          `${RUNS_EACH}`,
        ],
        { BELAY_WORKER_TOKEN: own.json("worker", "token").token },
      ),
    );
    const start = (prompt) =>
      board.api("POST /tasks", {
        repository: own.cwd,
        runtime: "scripted",
        prompt,
        remote,
        checks: ["test -s answer.txt"],
      });
    const idle = (everyMs) =>
      until(async () => (await board.api("GET /cards")).cards.every(({ busy }) => !busy), everyMs);

    const all = await timed(() => inTurns(TASKS, 2, (n) => start(`task ${n}`)).then(() => idle(250)));
    const tasks = await board.api("GET /tasks");
    const prompts = readFileSync(join(noted, "heard.log"), "utf8").trim().split("\n");
    const whole = tasks.filter(
      ({ run, checks: [check], worktree, title }) =>
        run.state === "completed" &&
        run.confined &&
        check.status === "passed" &&
        !check.stale &&
        readFileSync(join(worktree, "answer.txt"), "utf8") === title,
    );
    const twice = prompts.length - new Set(prompts).size;
    if (whole.length !== TASKS || prompts.length !== TASKS) process.exitCode = 1;
    const alone = median(await inTurns(ALONE, 1, () => timed(() => start("alone").then(() => idle(20)))));

    console.log(
      `\n${TASKS} tasks ${remote ? `through ${WORKERS} workers` : "on this machine"}, ${WORKERS * RUNS_EACH} at once`,
    );
    console.log(
      `  ${TASKS - whole.length} lost, ${twice} run twice; ${(all / 1000).toFixed(0)} s in all, and ${alone.toFixed(0)} ms for a task alone`,
    );
    for (const { name, pid } of workers)
      console.log(
        `  ${name} took ${tasks.filter(({ run }) => run.host === name).length}, and holds ${usageOf(pid).megabytes.toFixed(0)} MB`,
      );
    return { all, alone };
  });
}

/** This process stands in for the supervisors: each holds a call for commands open, and writes as fast as a real one would. */
function findCeiling() {
  return withMachines(async (machine) => {
    const own = machine("board", { sandbox: { mode: "off" }, cluster: { ...cluster, lease: "1h" } });
    const board = await own.startBoard();
    const agent = new Agent({ keepAlive: true, maxFreeSockets: 4096 });
    const headers = { authorization: `Bearer ${own.json("worker", "token").token}`, "belay-worker": "load" };
    const post = (path, body) =>
      new Promise((resolve, reject) => {
        const answer = (response) =>
          json(response).then(
            (reply) => (reply.error ? reject(new Error(reply.error.message)) : resolve(reply)),
            reject,
          );
        const again = (error) => (error.code === "ECONNRESET" ? resolve(post(path, body)) : reject(error));
        request(`${board.origin}/api/worker/${path}`, { method: "POST", agent, headers }, answer)
          .on("error", again)
          .end(JSON.stringify(body));
      });
    const { version } = JSON.parse(readFileSync(here("../package.json"), "utf8"));
    const offers = [{ runtime: "load", operations: {}, capabilityDigest: "" }];
    await post("hello", {
      version,
      name: "load",
      said: "online",
      offers,
      confines: false,
      concurrency: 1000,
      kept: [],
    });

    const runs = [];
    const addTask = () =>
      board.api("POST /tasks", { repository: own.cwd, runtime: "load", prompt: "load", remote: true });
    const take = async ({ id, run }) => {
      const path = `${id}/${run.id}/0`;
      await post(`${path}/take`, {});
      const listen = () => post(`${path}/commands`, { received: [] }).then(listen, () => {});
      void listen();
      runs.push({ path, number: 0 });
    };
    const write = {
      type: "entries",
      entries: [{ kind: "message.delta", payload: { text: "A few words of an answer. ".repeat(4) } }],
    };

    console.log("\nOne board, with every run streaming");
    for (const level of LEVELS) {
      const added = await inTurns(level - runs.length, 2, addTask);
      // A real worker hears of a run from Temporal. The board gives up on one that is taken before it has offered it.
      await sleep(OFFER_MS);
      await inTurns(added.length, 2, (n) => take(added[n]));
      const send = (run) => post(`${run.path}/write`, { number: ++run.number, write });
      // So that every run has its connection before the clock starts.
      await Promise.all(runs.map(send));
      const [writes, reads] = [[], []];
      const [before, end] = [usageOf(board.pid), performance.now() + LEVEL_MS];
      const keepTiming = async (times, everyMs, step) => {
        while (performance.now() < end) {
          const began = performance.now();
          await step();
          times.push(performance.now() - began);
          await sleep(Math.max(0, everyMs - times.at(-1)));
        }
      };
      await Promise.all([
        keepTiming(reads, 200, () => board.api("GET /inbox")),
        ...runs.map((run) => keepTiming(writes, BATCH_MS, () => send(run))),
      ]);
      const after = usageOf(board.pid);
      const figures = [
        `${((writes.length / LEVEL_MS) * 1000).toFixed(0)} batches a second`,
        `a batch ${median(writes).toFixed(0)} ms, p99 ${percentile(writes, 0.99).toFixed(0)} ms`,
        `the inbox ${median(reads).toFixed(0)} ms`,
        `${(((after.cpuMs - before.cpuMs) / LEVEL_MS) * 100).toFixed(0)}% of a core, ${after.megabytes.toFixed(0)} MB`,
      ];
      console.log(`  ${String(level).padStart(4)} runs: ${figures.join("; ")}`);
    }
  });
}
