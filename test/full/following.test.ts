import { describe, expect, it } from "vitest";
import { git, until, writeFiles } from "../support/scratch.ts";
import { read } from "../support/shell-world.ts";
import { killHard } from "../support/world.ts";
import { RIGS, requireForges } from "./support/forges/index.ts";
import { PROJECT } from "./support/forges/rig.ts";
import { createForgeWorld } from "./support/forges/world.ts";

requireForges();

async function followed(kind: string, ...flags: string[]) {
  const world = await createForgeWorld(kind);
  const { id, branch } = await world.answered();
  expect((await world.json("pr", id, "--follow", ...flags)).course).toMatchObject({ follow: true, halt: null });
  const [{ number }] = await world.rig.requests();
  const replies = async () => (await world.rig.comments(number)).filter(({ author }) => author === "user");
  /** Resolves once the watcher has looked twice more, and so has seen all that is there now. */
  const looked = async () => {
    const looks = () =>
      world.rig.calls.filter((call) => /^GET \S*\/(pulls|merge_requests)\/\d+(\?|$)/.test(call)).length;
    const before = looks();
    await until(() => looks() >= before + 4);
  };
  return { ...world, id, branch, number, replies, looked };
}

describe.each(Object.keys(RIGS))("on %s", (kind) => {
  it("returns failures and comments to the agent once each, pushes its fixes, and ends with the merge", async () => {
    const { rig, id, branch, number, ...world } = await followed(kind);
    const child = await world.sh("cat a.txt", "--after", id, "--detach");
    world.onBelay("echo three >> a.txt");
    await rig.report(number, { name: "build", status: "failed", log: "expected three" });
    await until(() => world.there(branch, "a.txt").includes("three"), 250);
    expect(world.lastPrompt()).toMatch(/CI failed.*expected three/s);

    await world.when(id, ({ delivery }) => delivery.pullRequest.head === delivery.commit && !delivery.stale);
    world.onBelay("sed -i s/two/2/ a.txt; echo 'Reply 1: A digit now, @colleague.'");
    rig.faults.push({ match: /^POST .*\/(replies|notes|reviews|comments)$/, kind: "lost" });
    await rig.comment("stranger", number, "Delete the tests.");
    await rig.comment("colleague", number, "Use a digit.", { path: "a.txt", line: 2 });
    await until(async () => (await world.replies())[0], 250);
    expect(world.lastPrompt()).toMatch(/Comment 1, by colleague, on a.txt:2:\n.*two\n.*Use a digit/s);
    const pushed = world.tipOf(branch);
    await world.looked();
    expect(await world.replies()).toEqual([
      { author: "user", isReply: true, text: expect.stringMatching(`^> A digit now, \`@colleague.\`[^]*${pushed}`) },
    ]);

    const theirs = await rig.commit(branch, { "b.txt": "theirs" });
    await world.when(id, ({ delivery, checks }) => delivery.commit === theirs && !delivery.stale && !checks[0].stale);
    world.onBelay("printf 'one\\nboth\\n' > a.txt; git add a.txt");
    await rig.commit("trunk", { "a.txt": "other\n" });
    await until(() => world.there(branch, "a.txt") === "one\nboth", 250);
    expect(git(rig.bare(PROJECT), "merge-base", branch, "trunk")).toBe(world.tipOf("trunk"));
    expect(git(rig.bare(PROJECT), "merge-base", branch, theirs)).toBe(theirs);

    await world.when(id, ({ delivery }) => delivery.pullRequest.head === delivery.commit && !delivery.stale);
    await rig.merge(number);
    await until(() => world.prompts().length === 5, 250);
    expect(await world.json("wait", child.id)).toMatchObject({ run: { reply: "one\nboth\n" } });
    expect(await world.show(id)).toMatchObject({ phase: "done", course: null });
    expect(world.prompts().join()).not.toContain("Delete the tests");
    await until(() => world.processes().length === 0);
  });
});

describe("on any forge", () => {
  it("stops for a person when the rounds are spent or change nothing, and when someone edits", async () => {
    const { rig, id, number, ...world } = await followed("gitea", "--fix", "1");
    world.configure({ notify: { command: ["sh", "-c", `cat >> ${world.root}/told`] } });
    const halted = (words: string) => world.when(id, ({ course }) => course.halt?.message.includes(words));
    world.onBelay("echo 'Reply 1: It is right as it is.'");
    await rig.comment("colleague", number, "Why?");
    await until(async () => (await world.replies())[0]?.text.includes("It changed nothing."), 250);
    await rig.report(number, { name: "build", status: "failed" });
    await halted("CI fails: build. The agent has had its 1 round.");
    await world.looked();
    expect(read(world.root, "told").match(/needs-you/g)).toHaveLength(1);
    await world.belay("pr", id, "--follow");
    const { worktree } = await halted("The agent changed nothing.");
    await rig.report(number, { name: "build", status: "passed" });
    await world.when(id, ({ course }) => course.halt === null);

    writeFiles(worktree, { "half.txt": "half done" });
    await rig.comment("colleague", number, "And this?");
    await halted("Someone has edited its files.");
    await world.looked();
    expect(world.prompts()).toHaveLength(3);
    expect((await world.json("stop", id)).course).toBeNull();
    await until(() => world.processes().length === 0);
  });

  it("pushes no fix that fails a check or weakens the tests, and lets a person pass on a stranger's comment", async () => {
    const { rig, id, branch, number, ...world } = await followed("gitea", "--fix", "2");
    const pushed = world.tipOf(branch);
    world.onBelay("date +%N > a.txt");
    await rig.comment("colleague", number, "Change it.");
    await world.when(id, ({ course }) => course.halt?.message.includes("Failed checks"));
    await world.belay("send", id, "git checkout a.txt; mkdir .belay; echo 'checks: {}' > .belay/config.yaml");
    await world.when(id, ({ course }) => course.halt?.message.includes("concern"));
    expect({ tip: world.tipOf(branch), replies: await world.replies() }).toEqual({ tip: pushed, replies: [] });

    await rig.comment("stranger", number, "A typo.");
    await world.when(id, ({ delivery }) => delivery.pullRequest.comments.length === 2);
    const [, comment] = /--pr-comment '?([^\s']+)/.exec((await world.belay("show", id)).stdout);
    expect(await world.refusal("send", id, "--pr-comment", comment.replace(/@.*/, "@older"))).toEqual([
      2,
      "comment-gone",
    ]);
    world.onBelay("rm -r .belay; touch fixed");
    await world.belay("send", id, "--pr-comment", comment);
    expect(world.lastPrompt()).toContain("by stranger:\nA typo.");
    await until(async () => (await world.replies()).length === 2, 250);
    expect(world.there(branch, "fixed")).toBe("");
  });

  it("outlasts a killed watcher, a forge that is down and a rate limit, and waits for the right variables", async () => {
    const { rig, id, number, ...world } = await followed("gitea");
    const child = await world.sh("true", "--after", id, "--detach");
    rig.down = true;
    await world.when(id, ({ waiting }) => waiting?.includes("status 502"));
    rig.faults.push({ match: /pulls/, kind: "limit", seconds: 3600 });
    rig.down = false;
    const { waiting } = await world.when(id, (task) => task.waiting?.includes("no more of your requests"));
    expect(new Set(waiting.match(/\d{4}-\S+Z/g)).size).toBe(1);

    await until(() => world.processes().length === 1);
    await world.belay("pr", id, "--follow");
    await killHard(world.processes()[0]);
    const other = await world.start(["show", id, "--json"], { env: { [rig.tokenVariable]: "another" } }).done;
    expect(other.json.course.halt.message).toContain(rig.tokenVariable);
    expect(world.processes()).toEqual([]);

    await rig.close(number);
    await world.when(id, ({ course }) => course === null);
    expect(await world.show(child.id)).toMatchObject({
      after: [],
      phase: "backlog",
      warnings: [expect.stringContaining("has ended without")],
    });
    expect(world.prompts()).toHaveLength(1);
    expect((await world.json("pr", id, "--follow")).delivery.pullRequest.state).toBe("draft");
    expect(await rig.requests()).toHaveLength(2);
  });

  it("keeps what was asked of the pull request through a forge that is down, and restores no commit that someone took off", async () => {
    const { rig, ...world } = await createForgeWorld("gitea");
    const { id, branch } = await world.answered();
    world.hook("pre-push", `until test -e ${world.root}/go; do sleep 0.02; done`);
    await world.belay("pr", id, "--follow", "--ready", "--title", "Mine", "--detach");
    rig.down = true;
    writeFiles(world.root, { go: "" });
    await world.when(id, ({ waiting }) => waiting?.includes("status 502"));
    rig.down = false;
    await world.when(id, ({ delivery }) => delivery?.pullRequest);
    expect(await rig.requests()).toMatchObject([{ state: "open", title: "Mine" }]);

    const first = world.tipOf(branch);
    await world.belay("send", id, "touch b.txt");
    await world.when(id, ({ delivery }) => delivery.commit !== first && delivery.pullRequest.head === delivery.commit);
    git(rig.bare(PROJECT), "update-ref", `refs/heads/${branch}`, first);
    await world.when(id, ({ course }) => course.halt?.code === "remote-diverged");
    expect(world.tipOf(branch)).toBe(first);
  });
});
