// What the person does. `prepare` is spared, `act` meets the fault, and `finish` gets the scene's goal done afterwards.
import assert from "node:assert/strict";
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
      await start(stage, "first");
      // So that the merged tree has to be checked.
      stage.write({ "repository/newer.md": "newer" });
      stage.commit("Newer");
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
      assert.equal(stage.git("log", "--format=%s"), "first\nNewer\nStart", "the branch does not have the task once");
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

  remote: { remote: true, hasTurn: true, act: launch("asks", true), finish: oneMoreTurn },
};
