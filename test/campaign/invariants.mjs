// What must hold after any fault, once Belay has had one more command.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openDatabase } from "../support/sqlite.mjs";

/** A supervisor exits just after it has settled its run. */
const EXIT_MS = 5000;

/** Returns the task, with its `events`, and the prompt of its last run as `unfinished` if that did not complete. */
export async function requireInvariants(stage) {
  await requireNoProcess(stage);
  requireIntactStore(stage);
  const locks = readdirSync(stage.disk, { recursive: true }).filter((path) =>
    /(\.git\/|\/git\/|^remote\/|\/index[^/]*).*\.lock$/.test(path),
  );
  assert.deepEqual(locks, [], "a lock is left");
  if (!stage.task) return assert.deepEqual([stage.heard(), stage.told.prompts], [[], []], "a task is lost");

  const file = join(stage.folder, "receipt.json");
  await stage.belay(["receipt", stage.task, "--out", file]);
  const [{ valid, altered }, task] = await Promise.all([
    stage.belay(["verify", file]),
    stage.belay(["show", stage.task]),
  ]);
  assert(valid, `the chain does not verify: ${altered}`);
  const { events, decisions } = JSON.parse(readFileSync(file, "utf8"));
  const endOf = (run) => events.findIndex(({ kind, runId }) => kind === "run.ended" && runId === run);
  const closedLate = events.some(({ kind, runId }, n) => kind === "request.closed" && n > endOf(runId));
  assert(!closedLate && !decisions.some(({ status }) => status === "pending"), "a request is left pending");
  for (const id of stage.told.decisions)
    assert.equal(decisions.find((each) => each.id === id)?.status, "approved", "an acknowledged decision is lost");
  const runs = events.filter(({ kind }) => kind === "run.started");
  for (const prompt of stage.told.prompts)
    assert(
      task.unsent.includes(prompt) || runs.some(({ payload }) => payload.prompt === prompt),
      "an acknowledged message is lost",
    );

  const times = (line) => stage.heard().filter((each) => each === line).length;
  for (const [prompt, sent] of Object.entries(stage.sent)) {
    const own = runs.filter(({ payload }) => payload.prompt === prompt).map(({ runId }) => runId);
    const intents = events.filter(({ kind, runId }) => kind === "prompt.sent" && own.includes(runId));
    assert(times(`prompt ${prompt}`) <= sent, "the agent got a prompt twice");
    assert(times(`prompt ${prompt}`) <= intents.length, "the agent got a prompt that the journal lacks");
    if (times(`wrote ${prompt}`) > 0) requireEdit(stage, task, `${prompt}.txt`);
  }
  assert(
    times("yes asks") <= decisions.filter(({ status }) => status === "approved").length,
    "the agent got an approval that nobody gave",
  );
  assert(times("yes asks") + times("cancelled asks") <= times("prompt asks"), "the agent got an answer twice");
  const unfinished = runs.find(({ runId }) => runId === task.run?.id && task.run.state !== "completed");
  return { ...task, events, unfinished: unfinished?.payload.prompt };
}

async function requireNoProcess(stage) {
  const left = () => stage.processes().filter(({ pid }) => pid !== stage.board?.pid && pid !== stage.worker);
  for (const end = Date.now() + EXIT_MS; left().length > 0 && Date.now() < end; ) await sleep(20);
  assert.deepEqual(left(), [], "a process is left");
}

function requireIntactStore({ home }) {
  const db = openDatabase(home);
  const found = [
    db.prepare("PRAGMA integrity_check").get().integrity_check,
    db.prepare("PRAGMA foreign_key_check").all(),
    db.prepare("SELECT runs.id FROM runs JOIN tasks ON tasks.id = taskId WHERE endedAt IS NULL AND after = '[]'").all(),
  ];
  db.close();
  assert.deepEqual(found, ["ok", [], []], "the store is damaged, or a run never ended");
}

/** The edits of a run that was lost, or that says it could not send them, stay on its worker until the task's next turn. */
function requireEdit({ disk }, { id, worktree, run }, name) {
  const boards = join(disk, "worker", "worktrees");
  const kept =
    run.host && (run.state !== "completed" || run.error)
      ? readdirSync(boards).map((board) => join(boards, board, id))
      : [];
  assert(
    [worktree, ...kept].some((folder) => existsSync(join(folder, name))),
    "an edit is lost",
  );
}
