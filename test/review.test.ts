import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { filesHolding, until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, PASS, read } from "./support/shell-world.ts";
import { killHard } from "./support/world.ts";

const FINDINGS = [
  { severity: "MAJOR", title: "Off by one", explanation: "It should be 43.", path: "a.txt", line: 1 },
  { severity: "nit", title: "Terse", explanation: "Say more." },
];

describe("a review", () => {
  it("gets the diff in its own session, and its chosen findings go back to the author's", async () => {
    const world = createShellWorld();
    const { id, run } = await world.sh("echo 42 > a.txt");
    world.answer({ ...PASS, findings: FINDINGS });
    const reviewed = await world.belay("review", id, "--json");
    expect({ code: reviewed.code, id: reviewed.json.run.id }).toEqual({ code: 1, id: run.id });
    expect(reviewed.json.review).toMatchObject({ verdict: "needs-changes", stale: false });
    expect(world.lastPrompt()).toMatch(/echo 42 > a.txt.*\+42.*This turn is read-only/s);
    expect(await world.refusal("merge", id)).toEqual([2, "evidence-refuses"]);
    expect(await world.refusal("send", id, "--finding", "3")).toEqual([2, "no-findings"]);

    world.onBelay("echo 43 > a.txt");
    const fixed = await world.json("send", id, "--finding", "1");
    expect(world.lastPrompt()).toContain("[major] Off by one (a.txt:1)");
    expect(world.lastPrompt()).not.toContain("Terse");
    expect(world.received("session/prompt").map(({ params }) => params.sessionId)).toEqual(
      [1, 2, 1].map((n) => `session-${n}`),
    );
    expect(fixed.review.stale).toBe(true);
    expect(await world.refusal("send", id, "--findings")).toEqual([2, "stale-evidence"]);
    world.answer(PASS);
    expect((await world.belay("review", id)).code).toBe(0);
  });

  it.for([
    ["a file", "echo more >> a.txt", "a.txt"],
    ["an ignored file", "echo key > .env", ".env"],
    ["a file but not its size or time", "touch -r a.txt ../t; echo 43 > a.txt; touch -r ../t a.txt", "a.txt"],
    ["a hook", "echo true > $(git rev-parse --git-common-dir)/hooks/pre-push", ".git/hooks/pre-push"],
    ["a setting", "git config alias.st status", ".git/config"],
    ["the branch", "git commit -q --allow-empty -m mine", ".git/HEAD"],
  ])("fails if it changes %s, whatever it says", async ([, change, named]) => {
    const world = createShellWorld({ files: { ".gitignore": ".env\n" } });
    const { id } = await world.sh("echo 42 > a.txt");
    world.onBelay(`${change}; echo '${JSON.stringify(PASS)}'`);
    const { code, json } = await world.belay("review", id, "--json");
    expect({ code, verdict: json.review.verdict, state: json.run.state }).toEqual({
      code: 1,
      verdict: "failed",
      state: "completed",
    });
    expect(payloads(await world.events(id), "repository.compared")).toEqual([{ changed: [named] }]);
  });

  it("fails if it leaves the repository unreadable, since a change would not show", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("echo 42 > a.txt");
    world.onBelay(`echo junk > $(git rev-parse --git-dir)/index; echo '${JSON.stringify(PASS)}'`);
    const { code, json } = await world.belay("review", id, "--json");
    expect({ code, verdict: json.review.verdict }).toEqual({ code: 1, verdict: "failed" });
    expect(json.review.summary).toContain("cannot be read");
  });

  it("is not failed by other tasks or by the user's own work", async () => {
    const world = createShellWorld();
    const store = join(world.root, "store");
    const { id } = await world.sh(`echo 42 > a.txt; ln a.txt ${store}`);
    const gate = join(world.root, "gate");
    world.onBelay(`touch ${gate}.at; until [ -e ${gate} ]; do sleep 0.02; done; echo '${JSON.stringify(PASS)}'`);
    const reviewing = world.belay("review", id);
    await until(() => existsSync(`${gate}.at`));
    await world.belay("merge", (await world.sh(`ln ${store} b.txt`)).id);
    writeFiles(world.repository, { "mine.txt": "" });
    expect((await world.show(id)).review).toBeNull();
    writeFiles(world.root, { gate: "" });
    expect((await reviewing).code).toBe(0);
  });

  it("has every request rejected, also in a task that approves all", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("echo 42 > a.txt", "--approvals", "all");
    world.rescript({ turn: async (agent) => void (await agent.say(await agent.ask({ kind: "read", title: "Read" }))) });
    expect((await world.json("review", id)).review).toMatchObject({ verdict: "inconclusive", summary: "no" });
  });

  it("leaves no earlier pass standing if its supervisor dies", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("echo 42 > a.txt");
    world.answer(PASS);
    await world.belay("review", id);
    const file = join(world.root, "supervisor");
    world.onBelay(`ps -o ppid= -p $PPID > ${file}.new; mv ${file}.new ${file}; sleep 60`);
    await world.belay("review", id, "--detach");
    await until(() => existsSync(file));
    await killHard(Number(read(world.root, "supervisor")));
    expect((await world.show(id)).review?.verdict).toBe("failed");
  });

  it("is not given a credential that the change holds", async () => {
    const token = `ghp_${"a1B2".repeat(9)}`;
    const world = createShellWorld();
    const { id, worktree } = await world.sh("echo 42 > a.txt");
    writeFiles(worktree, { "key.txt": `${token}\n` });
    world.answer(PASS);
    await world.belay("review", id);
    expect(world.lastPrompt()).not.toMatch(/ghp_|\[redacted\]/);
    expect(filesHolding(world.home, token)).toEqual([join(worktree, "key.txt")]);
    expect((await world.belay("merge", id)).stderr).toContain("key.txt adds what looks like a credential");
  });
});

describe("refinement", () => {
  it("reads a copy of the checkout as it is, so the user may edit on, and leaves nothing", async () => {
    const world = createShellWorld();
    writeFiles(world.repository, { "draft.txt": "uncommitted" });
    world.onBelay(
      `echo edit > ${world.repository}/README.md; echo "Here: {\\"title\\": \\"Short\\", \\"prompt\\": \\"$(cat draft.txt)\\"}"`,
    );
    expect(await world.json("refine", "make it better")).toEqual({ title: "Short", prompt: "uncommitted" });
    expect(await world.json("list")).toEqual([]);
    expect(readdirSync(join(world.home, "worktrees"))).toEqual([]);
    expect(world.git("status", "--short")).toEqual("M README.md\n?? draft.txt");
    expect(world.git("for-each-ref", "--format=%(refname)")).toEqual("refs/heads/trunk");
  });

  it("fails, and keeps its checkout, if the agent wrote", async () => {
    const world = createShellWorld();
    world.onBelay(`echo mine > planted.txt; echo '{"title": "T", "prompt": "P"}'`);
    expect(await world.refusal("refine", "make it better")).toEqual([1, "refinement-failed"]);
    expect(await world.json("list")).toMatchObject([{ changes: [{ path: "planted.txt" }] }]);
  });

  it("makes up nothing when the agent gives no prompt", async () => {
    const world = createShellWorld();
    world.onBelay("echo Sorry.");
    expect(await world.refusal("refine", "make it better")).toEqual([1, "refinement-failed"]);
  });
});
