import { describe, expect, it } from "vitest";
import { startBoard } from "./support/board.ts";
import { commitFiles, git, until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, PASS, read } from "./support/shell-world.ts";
import { createWorld } from "./support/world.ts";

const pathsIn = (patch: string) => patch.match(/(?<=^diff --git a\/)\S+/gm) ?? [];

describe("a diff", () => {
  it("shows one run without the edits made by hand before it, or all since a run without what an update brought", async () => {
    const world = createShellWorld({ files: { "spaced.txt": "a b\n" } });
    const { id, worktree, run: first } = await world.sh("touch one");
    writeFiles(worktree, { hand: "by hand", "spaced.txt": "a  b\n" });
    const { run: second } = await world.json("send", id, "echo 2 > two");
    commitFiles(world.repository, { upstream: "u" });
    await world.belay("update", id);
    const diff = async (...flags: string[]) => pathsIn((await world.belay("diff", id, ...flags)).stdout);
    expect({
      first: await diff("--run", first.id),
      second: await diff("--run", second.id),
      since: await diff("--since", first.id, "--ignore-whitespace"),
    }).toEqual({ first: ["one"], second: ["two"], since: ["hand", "two"] });
    expect(await world.refusal("diff", id, "--run", "zzz")).toEqual([2, "unknown-run"]);
  });

  it("loses one file to a revert, also a committed rename, and gets it back with undo", async () => {
    const world = createShellWorld({ files: { "old.txt": "kept as it is\n", "a.txt": "a\n" } });
    const { id, worktree, tree } = await world.sh("git mv old.txt new.txt; git commit -qm Move; echo b > a.txt");
    expect((await world.json("revert", id, "new.txt")).changes).toEqual([{ path: "a.txt", status: "modified" }]);
    expect([read(worktree, "old.txt"), git(worktree, "log", "-1", "--format=%s")]).toEqual(["kept as it is\n", "Move"]);
    expect(await world.refusal("revert", id, "old.txt")).toEqual([2, "no-changes"]);
    expect((await world.json("rewind", id, "undo")).tree).toBe(tree);
  });
});

describe("a review", () => {
  const findings = [
    { severity: "major", title: "Too short", explanation: "Say more." },
    { severity: "blocker", title: "Wrong word", explanation: "Say less." },
    { severity: "nit", title: "No stop", explanation: "Add one." },
  ];

  it("stops blocking once each grave finding is dismissed with a reason, which the receipt keeps", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("echo a > a.txt");
    world.answer({ verdict: "needs-changes", summary: "No.", findings });
    await world.belay("review", id);
    expect(await world.refusal("dismiss", id, "1")).toEqual([2, "usage"]);
    expect(await world.refusal("dismiss", id, "9", "--reason", "x")).toEqual([2, "no-findings"]);
    await world.belay("dismiss", id, "1", "--reason", "It is meant to be short");
    expect(await world.refusal("merge", id)).toEqual([2, "evidence-refuses"]);
    await world.belay("dismiss", id, "2", "--reason", "It is the right word");
    expect(await world.json("merge", id)).toMatchObject({ delivery: { state: "merged" }, acceptance: { forced: [] } });
    await world.belay("receipt", id, "--out", `${world.root}/receipt.json`);
    const { valid, evidence } = await world.json("verify", `${world.root}/receipt.json`);
    expect({ valid, reasons: evidence.review.findings.map(({ dismissed }) => dismissed) }).toEqual({
      valid: true,
      reasons: ["It is meant to be short", "It is the right word", undefined],
    });
  });

  it("that is stopped leaves the evidence as it was", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("echo a > a.txt");
    for (const earlier of [null, expect.objectContaining({ verdict: "passed" })]) {
      const prompts = world.prompts().length;
      world.onBelay("sleep 600");
      await world.belay("review", id, "--detach");
      await until(() => world.prompts().length > prompts);
      expect((await world.json("stop", id)).review).toEqual(earlier);
      world.answer(PASS);
      await world.belay("review", id);
    }
  });
});

it("sends the agent the start and the end of a long log, and says what is cut", async () => {
  const world = createShellWorld();
  const check = "test ! -e a || { echo THE-ASSERTION; seq 1 9000; echo THE-VERDICT; false; }";
  const { id } = await world.sh("touch a", "--check", check);
  world.onBelay("true");
  await world.belay("send", id, "--failed-checks");
  expect(world.lastPrompt()).toMatch(/\nTHE-ASSERTION\n.*Belay left out the middle.*\nTHE-VERDICT/s);
  const [{ output }] = await (await startBoard(world)).get(`/tasks/${id}/check-output`);
  expect(output).toMatch(/^THE-ASSERTION\n.*\n4500\n.*THE-VERDICT/s);
});

it("finds a task by the end of its prompt, its reply or a changed path", async () => {
  const world = createShellWorld();
  const [a, b] = [
    await world.sh(`true # ${"x ".repeat(80)}Quince`),
    await world.sh("printf 'med%s' lar; touch $(printf 'los%s' t).txt"),
  ];
  const found = async (words: string) => (await world.json("list", "--search", words)).map(({ id }) => id);
  expect([await found("quince"), await found("medlar lost.txt"), await found("quince medlar")]).toEqual([
    [a.id],
    [b.id],
    [],
  ]);
});

it("keeps messages with different ids apart", async () => {
  const world = createWorld({
    turn: async (agent) => {
      for (const [messageId, text] of [
        ["a", "One."],
        ["b", "Tw"],
        ["b", "o."],
        ["c", "Three."],
      ])
        await agent.say(text, { messageId });
    },
  });
  const { id, run } = (await world.run()).json;
  expect(run.reply).toBe("One.\n\nTwo.\n\nThree.");
  expect((await world.belay("logs", id)).stdout).toContain("One.\nTwo.\nThree.");
});
