// Times chunks and decisions through the board's API while many confined agents stream.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { benchAgent, inTurns, median, percentile, report, until, withMachines } from "./rig.mjs";

const [RUNS, CHUNK_MS, ASK_MS, SETTLE_MS, WINDOW_MS, TARGET_MS] = [32, 20, 4000, 5000, 30_000, 100];

const now = () => performance.timeOrigin + performance.now();

await withMachines(async (create) => {
  const machine = create("own", { ...benchAgent(), maxConcurrentRuns: RUNS });
  const { api, origin, headers } = await machine.startBoard();
  const [chunks, decisions] = [[], []];
  const [decidedAt, streaming] = [new Map(), new Set()];

  function hear({ taskId, event: { kind, payload } }) {
    if (kind === "request.opened") {
      decidedAt.set(taskId, now());
      // The last ones may be cancelled first.
      api(`POST /requests/${payload.id}/decision`, { decision: { type: "approve" } }).catch(() => {});
    }
    if (kind !== "message.delta") return;
    streaming.add(taskId);
    for (const [, word, time] of payload.text.matchAll(/(\w+) ([\d.]+)\n/g)) {
      if (word === "at") chunks.push(now() - time);
      else decisions.push(time - decidedAt.get(taskId));
    }
  }
  const subscription = get(`${origin}/api/events`, { headers }, (response) =>
    createInterface(response)
      .on("line", (line) => line.startsWith("data: ") && hear(JSON.parse(line.slice(6))))
      .on("error", () => {}),
  );

  const task = { repository: machine.cwd, prompt: `clock ${CHUNK_MS} ${ASK_MS}`, approvals: "ask" };
  const tasks = await inTurns(RUNS, 1, () => api("POST /tasks", task));
  await until(() => streaming.size === RUNS);
  await sleep(SETTLE_MS);
  chunks.length = decisions.length = 0;
  await sleep(WINDOW_MS);
  const measured = {
    "from an agent's write to a subscriber": [...chunks],
    "from a decision to its agent": [...decisions],
  };
  for (const { worktree } of tasks) writeFileSync(join(worktree, "stop"), "");
  await until(async () => (await api("GET /cards")).cards.every(({ busy }) => !busy), 250);
  subscription.destroy();
  const [heard, answered] = Object.values(measured);
  // A run that died would lighten the load.
  assert(heard.length > 0.98 * RUNS * (WINDOW_MS / CHUNK_MS), `only ${heard.length} chunks arrived`);
  assert(answered.length > 0.8 * RUNS * (WINDOW_MS / ASK_MS), `only ${answered.length} decisions arrived`);

  console.log(`\n${RUNS} runs at ${1000 / CHUNK_MS} updates a second each, for ${WINDOW_MS / 1000} s`);
  for (const [name, times] of Object.entries(measured))
    report(
      `${name}, ${times.length} times: median ${median(times).toFixed(0)} ms, p99`,
      percentile(times, 0.99),
      TARGET_MS,
    );
});
