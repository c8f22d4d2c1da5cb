// What the person does. `prepare` is spared, `act` meets the fault, and `finish` gets the scene's goal done afterwards.
// In a scene of the scheduler's, `requireNext` says what must have followed by itself, exactly once.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../bench/rig.mjs";

/** `ask` gives nothing, or an error, if Belay did not acknowledge. */
async function prompt(stage, text, ask) {
  stage.sent[text] = (stage.sent[text] ?? 0) + 1;
  const reply = await ask();
  if (reply?.id) stage.told.prompts.push(text);
  return reply;
}

async function start(stage, text, ...flags) {
  stage.task = (await prompt(stage, text, () => stage.belay(["run", text, ...flags]))).id;
}

export async function approve(stage, person, id) {
  const reply = await person(["approve", id], `/requests/${id}/decision`, { decision: { type: "approve" } });
  if (reply?.status === "approved") stage.told.decisions.push(id);
}

const onTask = (verb) => (stage, person) => person([verb, stage.task], `/tasks/${stage.task}/${verb}`, {});
const launch = (text, remote) => (stage, person) =>
  prompt(stage, text, () =>
    person(["run", text, ...(remote ? ["--remote", "--detach"] : [])], "/tasks", {
      repository: stage.repository,
      prompt: text,
      remote,
    }),
  );

async function oneMoreTurn(stage) {
  const task = await prompt(stage, "last", () => stage.belay(["send", stage.task, "last"]));
  assert.deepEqual(
    [task.error, task.run?.state, task.checks?.[0].status],
    [undefined, "completed", "passed"],
    "the task cannot go on",
  );
}

const timesHeard = (stage, name) => stage.heard().filter((line) => line === `prompt ${name}`).length;
const startedBy = (rule, { events }) =>
  events.filter(({ kind, payload }) => kind === "run.started" && payload.actor.name === rule).length;
const completed = (run) => run?.state === "completed" && !run.error;

async function moveTarget(stage) {
  await start(stage, "first");
  stage.write({ "repository/newer.md": "newer" });
  stage.commit("Newer");
}

export const SCENES = {
  launch: { hasTurn: true, act: launch("first"), finish: oneMoreTurn },

  approval: {
    hasTurn: true,
    async prepare(stage) {
      await start(stage, "asks", "--detach");
      stage.request = await until(async () => (await stage.belay(["inbox"]))[0]?.id);
    },
    act: (stage, person) => approve(stage, person, stage.request),
    finish: oneMoreTurn,
  },

  "follow-up": {
    hasTurn: true,
    async prepare(stage) {
      await start(stage, "waits", "--detach");
      await until(() => stage.heard().includes("wrote waits"));
    },
    async act(stage, person) {
      const { task } = stage;
      await prompt(stage, "second", () =>
        person(["send", task, "second", "--detach"], `/tasks/${task}/send`, { prompt: "second" }),
      );
      stage.write({ "../notes/gate": "" });
    },
    finish: oneMoreTurn,
  },

  check: {
    prepare: (stage) => start(stage, "first"),
    act: onTask("check"),
    async finish(stage) {
      const { checks } = await stage.belay(["check", stage.task]);
      assert.deepEqual(checks, [{ name: "present", status: "passed", stale: false }], "the checks cannot run again");
    },
  },

  merge: {
    async prepare(stage) {
      // So that the merged tree has to be checked.
      await moveTarget(stage);
      stage.write({ "repository/newer.md": "uncommitted" });
    },
    act: onTask("merge"),
    async finish(stage) {
      const { error } = await stage.belay(["merge", stage.task]);
      assert.equal(
        error?.code ?? "already-merged",
        "already-merged",
        `the merge cannot be finished: ${error?.message}`,
      );
      assert.equal((await stage.belay(["show", stage.task])).delivery?.state, "merged", "the merge is not recorded");
      assert.equal(
        stage.git("log", "--format=%s"),
        "Add first.txt\nNewer\nStart",
        "the branch does not have the task once",
      );
      assert.equal(stage.git("status", "--porcelain"), "M newer.md", "the checkout is not as the person left it");
    },
  },

  push: {
    async prepare(stage) {
      stage.git("init", "--bare", "--template=", join(stage.disk, "remote"));
      stage.git("remote", "add", "origin", join(stage.disk, "remote"));
      await start(stage, "first");
    },
    act: onTask("pr"),
    async finish(stage) {
      const { delivery, branch, error } = await stage.belay(["pr", stage.task]);
      assert.equal(delivery?.state, "pushed", `the push cannot be finished: ${error?.message}`);
      const pushes = stage.git("-C", join(stage.disk, "remote"), "reflog", "--format=%H", branch);
      assert.equal(pushes, delivery.commit, "the remote did not get exactly one push");
    },
  },

  fix: {
    hasTurn: true,
    act: (stage, person) =>
      prompt(stage, "first", () =>
        person(["run", "first", "--fix", "1", "--check", "ls fix.txt"], "/tasks", {
          repository: stage.repository,
          prompt: "first",
          fix: 1,
          checks: ["ls fix.txt"],
        }),
      ),
    requireNext(stage, task) {
      const [first] = task.runs;
      const checked = task.events.filter(({ kind, runId }) => kind === "check.finished" && runId === first.id);
      // On a full disk Belay may be unable to tell what the checks left, and then it takes their results back.
      const isVoid = stage.wasFull && task.events.some(({ kind }) => kind === "evidence.failed");
      const isDue =
        completed(first) && !isVoid && checked.length === 2 && checked.some(({ payload }) => payload.exitCode !== 0);
      assert.equal(startedBy("fix", task), isDue ? 1 : 0, "the failed check did not go back exactly once");
      assert(timesHeard(stage, "fix") <= 1, "the agent got a prompt twice");
    },
    finish: oneMoreTurn,
  },

  update: {
    prepare: moveTarget,
    act: onTask("update"),
    requireNext(_, task) {
      const isDue = task.events.some(({ kind }) => kind === "tree.restored");
      assert.equal(startedBy("update", task), isDue ? 1 : 0, "the checks did not follow the update exactly once");
    },
    async finish(stage) {
      await stage.belay(["update", stage.task]);
      const { baseCommit, changes } = await stage.belay(["show", stage.task]);
      assert.equal(baseCommit, stage.git("rev-parse", "HEAD"), "the update cannot be finished");
      assert.deepEqual(changes, [{ path: "first.txt", status: "added" }], "the task has other changes than its own");
    },
  },

  dependency: {
    async prepare(stage) {
      await start(stage, "first");
      stage.child = (await stage.belay(["run", "child", "--after", stage.task, "--detach"])).id;
    },
    act: onTask("merge"),
    async requireNext(stage, { delivery }) {
      const { runs, baseCommit } = await stage.belay(["show", stage.child]);
      const isDue = delivery?.state === "merged";
      assert.deepEqual(
        runs.map(({ state }) => state !== "queued"),
        [isDue],
        "the task that waited is not started by the merge",
      );
      if (isDue) assert.equal(baseCommit, delivery.commit, "the task that waited does not start from the merge");
      assert(timesHeard(stage, "child") <= 1, "the agent got a prompt twice");
    },
    async finish(stage) {
      await stage.belay(["merge", stage.task]);
      await stage.belay(["wait", stage.child]);
      await this.requireNext(stage, await stage.belay(["show", stage.task]));
    },
  },

  course: {
    hasTurn: true,
    act: (stage, person) =>
      prompt(stage, "first", () =>
        person(
          ["run", "first", "--fix", "1", "--check", "ls fix.txt", "--review", "agent", "--deliver", "merge"],
          "/tasks",
          {
            repository: stage.repository,
            prompt: "first",
            fix: 1,
            checks: ["ls fix.txt"],
            review: "agent",
            deliver: "merge",
          },
        ),
      ),
    requireNext(stage, { delivery, course, runs, events }) {
      const last = runs.at(-1);
      const wasSent = events.some(({ kind, runId }) => kind === "prompt.sent" && runId === last.id);
      const needsPerson = course?.halt && last.error && (wasSent || last.error.code !== "supervisor-lost");
      const wasUnreadable = stage.wasFull && course?.halt?.code === "worktree-unreadable";
      assert(
        delivery?.state === "merged" || needsPerson || wasUnreadable,
        `the task has not gone on: ${course?.halt?.message}`,
      );
      for (const name of ["fix", "review"]) assert(timesHeard(stage, name) <= 1, "the agent got a prompt twice");
    },
    async finish(stage) {
      const { course } = await stage.belay(["wait", stage.task]);
      if (course) await stage.belay([course.review && timesHeard(stage, "fix") ? "review" : "check", stage.task]);
      assert.equal((await stage.belay(["wait", stage.task])).delivery?.state, "merged", "the task cannot go on");
      assert.equal(stage.git("rev-list", "--count", "trunk"), "2", "the branch does not have the task once");
    },
  },

  group: {
    async prepare(stage) {
      await start(stage, "first");
      const { id, worktree } = await stage.belay(["run", "child"]);
      writeFileSync(join(worktree, "child.txt"), "child");
      await stage.belay(["check", id]);
      stage.child = id;
    },
    act: ({ task, child }, person) => person(["merge", task, child], "/merges", { tasks: [task, child] }),
    async finish(stage) {
      for (const id of [stage.task, stage.child]) {
        const { error } = await stage.belay(["merge", id]);
        assert.equal(
          error?.code ?? "already-merged",
          "already-merged",
          `a merge cannot be finished: ${error?.message}`,
        );
        const { delivery } = await stage.belay(["show", id]);
        assert.equal(delivery?.state, "merged", "a merge is not recorded");
        assert(stage.git("reflog", "--format=%H", "trunk").includes(delivery.commit), "a merge names another commit");
      }
      assert.equal(stage.git("rev-list", "--count", "trunk"), "3", "the branch does not have each task once");
      assert.equal(stage.git("status", "--porcelain"), "", "the checkout is not as the person left it");
    },
  },

  speakers: {
    hasTurn: true,
    prepare: (stage) => start(stage, "first"),
    act: ({ task }, person) =>
      person(["discuss", "why", "--task", task, "--mode", "team"], "/discussions", {
        prompt: "why",
        task,
        mode: "team",
      }),
    isBusy: async (stage) => (await stage.belay(["discussions"]))?.[0]?.busy,
    async requireNext(stage) {
      const [discussion] = await stage.belay(["discussions"]);
      if (!discussion) return;
      const { messages } = await stage.belay(["discussions", discussion.id]);
      const spoke = (role) => messages.some((message) => message.role === role && message.state === "completed");
      const due = ["user", "lead", spoke("lead") && ["skeptic", "verifier"], spoke("skeptic") && "correction"];
      const roles = messages.map(({ role }) => role);
      assert.deepEqual(roles, due.flat().filter(Boolean), "the speakers did not each have one turn");
      for (const role of roles) assert(timesHeard(stage, role) <= 1, "the agent got a prompt twice");
    },
    finish: oneMoreTurn,
  },

  remote: { remote: true, hasTurn: true, act: launch("asks", true), finish: oneMoreTurn },
};
