// One fault in one scene, and all that must be true afterwards.
import assert from "node:assert/strict";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../bench/rig.mjs";
import { requireInvariants } from "./invariants.mjs";
import { approve, SCENES } from "./scenes.mjs";
import { Stage, signal, stateOf } from "./stage.mjs";

const HANG_MS = 120_000;
const FULL_MS = 1000;
const SUSPENDED_MS = 3000;

const isSupervisor = ({ args }) => args.some((arg) => arg.endsWith("supervisor.cjs"));
const VICTIMS = {
  agent: ({ args }) => basename(args[1] ?? "") === "agent.mjs",
  supervisor: isSupervisor,
  cli: ({ pid }, stage) => pid === stage.acting,
  board: ({ pid }, stage) => pid === stage.board?.pid,
  worker: ({ pid }, stage) => pid === stage.worker,
};

/** Each returns whether it had anything to strike. `caught` is the process that is frozen at its step, if any. */
const FAULTS = {
  async kill(stage, { victim }, caught) {
    const found = stage.processes().filter((each) => VICTIMS[victim](each, stage));
    const target = found.find(({ pid }) => pid === caught) ?? found[0];
    const struck = Boolean(target && signal(target.pid, "SIGKILL"));
    if (caught) signal(caught, "SIGCONT");
    if (struck && victim === "board") await stage.startBoard();
    if (struck && victim === "worker") await stage.startWorker();
    return struck;
  },

  async fill(stage, _, caught) {
    stage.fillDisk();
    signal(caught, "SIGCONT");
    await sleep(FULL_MS);
    stage.freeDisk();
    return true;
  },

  async suspend(stage, _, caught) {
    await sleep(SUSPENDED_MS);
    await stage.belay(["list"]);
    return signal(caught, "SIGCONT");
  },

  /** The whole worker, until the board has given its run up. */
  async outlast(stage, _, caught) {
    signal(stage.worker, "SIGSTOP");
    const [{ id, run }] = await stage.belay(["list"]);
    // A run that it has not taken yet would wait for it for ever.
    const holds = run.host !== null && run.endedAt === null;
    if (holds)
      assert.equal((await stage.belay(["wait", id])).run.error?.code, "worker-lost", "the worker was not given up");
    const receipt = async () => holds && (await stage.belay(["receipt", id])).digest;
    const before = await receipt();
    for (const pid of [stage.worker, caught]) signal(pid, "SIGCONT");
    if (holds) await until(() => !stage.processes().some(isSupervisor));
    assert.equal(await receipt(), before, "a late write got through");
    return holds;
  },
};

/**
 * `fault` is `{scene, via, confined, kind, victim}` with `at: {role, step, nth, side}` or `afterMs`. Without a kind the
 * scene only plays, and its steps are listed. A violation is returned, and its stage is kept if `keep` says so.
 */
export async function runTrial(fault, { temporal, breaks, keep } = {}) {
  const scene = SCENES[fault.scene];
  const lease = fault.kind === "outlast" ? "3s" : "60s";
  const stage = new Stage({
    ...fault,
    breaks,
    lease,
    small: fault.kind === "fill",
    temporal: scene.remote ? temporal : undefined,
  });
  const over = new AbortController();
  const hang = sleep(HANG_MS, null, { signal: over.signal }).then(() => assert.fail("it hangs"));
  const result = await Promise.race([play(stage, scene, fault), hang]).catch((error) => ({
    struck: true,
    violation: error,
  }));
  over.abort();
  stage.strike();
  if (result.violation && keep) return { ...result, folder: stage.folder };
  stage.remove();
  return result;
}

async function play(stage, scene, fault) {
  if (fault.via === "board" || scene.remote) await stage.startBoard();
  if (scene.remote) await stage.startWorker();
  await scene.prepare?.(stage);

  stage.write({ "../steps": "" });
  setTrap(stage, fault.at);
  const began = performance.now();
  let played = false;
  const dealt = deal(stage, fault, () => played);
  const person = (args, path, input) => {
    if (fault.via === "board") return stage.api(path, input, () => dealt);
    return stage.belay(args, { CAMPAIGN_ACTS: "1" }, (pid) => (stage.acting = pid));
  };
  const playing = scene
    .act(stage, person)
    .then(() => untilIdle(stage, scene))
    .finally(() => (played = true));
  const [struck] = await Promise.all([dealt, playing]);
  const ms = performance.now() - began;
  setTrap(stage, null);
  await untilIdle(stage, scene);

  const task = await requireInvariants(stage);
  if (task) await scene.requireNext?.(stage, task);
  const bystander = ["cli", "board"].includes(fault.victim) && (scene.remote || fault.scene === "approval") && task;
  const harmless = !struck || fault.kind === "suspend" || bystander;
  if (harmless)
    assert.deepEqual(
      task.runs.filter(({ state }) => state !== "completed"),
      [],
      "a run did not go on",
    );
  await goOn(stage, scene, task);
  return { struck, ms, steps: readFileSync(join(stage.folder, "steps"), "utf8").trim().split("\n") };
}

/** With null, steps are no longer listed. The file is replaced whole, because running processes read it at any moment. */
function setTrap(stage, at = {}) {
  stage.write({ "../trap.new": JSON.stringify(at) });
  renameSync(join(stage.folder, "trap.new"), join(stage.folder, "trap"));
}

async function deal(stage, fault, played) {
  if (!fault.kind) return false;
  if (!fault.at) return sleep(fault.afterMs).then(() => !played() && FAULTS[fault.kind](stage, fault));
  const file = join(stage.folder, "caught");
  const caught = () => existsSync(file) && Number.parseInt(readFileSync(file, "utf8"), 10);
  await until(() => played() || (caught() && stateOf(caught()) === "T"), 5);
  // From here no other process can be caught.
  const pid = caught();
  setTrap(stage, {});
  return Boolean(pid) && FAULTS[fault.kind](stage, fault, pid);
}

/** As a person would: look, allow what is asked, and wait. */
function untilIdle(stage, scene) {
  return until(async () => {
    const tasks = await stage.belay(["list"]);
    if (!Array.isArray(tasks)) return false;
    assert(tasks.length <= (stage.child ? 2 : 1), "one request made two tasks");
    stage.task = tasks.at(-1)?.id;
    if (tasks[0]?.run?.state !== "awaiting-input")
      return !tasks.some(({ busy, after }) => busy && after.length === 0) && !(await scene.isBusy?.(stage));
    const request = (await stage.belay(["inbox"]))?.[0];
    if (request) await approve(stage, (args) => stage.belay(args), request.id);
  }, 250);
}

async function goOn(stage, scene, task) {
  stage.write({ "../notes/gate": "" });
  if (scene.remote) await until(async () => (await stage.belay(["workers"])).workers[0].state === "online");
  if (!task) {
    await scene.act(stage, (args) => stage.belay(args));
  } else if (task.unsent.length > 0 || (task.run && task.run.state !== "completed")) {
    // Asking for it again is the person's own second sending.
    if (task.unfinished in stage.sent) stage.sent[task.unfinished]++;
    const { error } = await stage.belay(["retry", task.id, "--detach"]);
    assert.equal(error, undefined, `the task cannot be retried: ${error?.message}`);
  }
  await untilIdle(stage, scene);
  await scene.finish(stage);
  const { worktree } = await requireInvariants(stage);
  for (const prompt of stage.told.prompts)
    assert(stage.heard().includes(`prompt ${prompt}`), "an acknowledged message never reached the agent");
  for (const [, prompt] of stage
    .heard()
    .map((line) => line.split(" "))
    .filter(([what]) => what === "wrote"))
    assert(existsSync(join(worktree, `${prompt}.txt`)), "an edit never reached the worktree");
}
