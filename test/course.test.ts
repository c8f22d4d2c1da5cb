import { expect, it } from "vitest";
import { createBatchWorld } from "./support/batch-world.ts";
import { until } from "./support/scratch.ts";
import { createShellWorld, PASS } from "./support/shell-world.ts";
import { killHard } from "./support/world.ts";

const FINDING = {
  verdict: "needs-changes",
  summary: "No.",
  findings: [{ severity: "major", title: "Rude", explanation: "" }],
};
const say = (reply: object) => `echo '${JSON.stringify(reply)}'`;
const purposes = ({ runs }) => runs.map(({ purpose }) => purpose);

it("takes a task through failed checks, a review's findings and a conflict to its merge", async () => {
  const world = createBatchWorld();
  world.onBelay(`
    if [ -e bad ]; then rm bad
    elif grep -q '<<<<' a.txt; then echo polite > a.txt; git add a.txt
    elif [ -e ${world.root}/reviewed ] && grep -q rude a.txt; then
      echo kind > a.txt; cd ${world.repository}; echo theirs > a.txt; git add a.txt; git commit -qm Theirs
    elif grep -q rude a.txt; then touch ${world.root}/reviewed; ${say(FINDING)}
    else ${say(PASS)}; fi`);
  const { code, json } = await world.belay(
    "run",
    "echo rude > a.txt; touch bad",
    ...["--review", "fake", "--fix", "3", "--deliver", "merge", "--json"],
  );
  expect({ code, phase: json.phase, course: json.course, forced: json.acceptance.forced }).toEqual({
    code: 0,
    phase: "done",
    course: null,
    forced: [],
  });
  expect(purposes(json)).toEqual(["edit", "edit", "review", "edit", "review", "update", "edit", "review", "merge"]);
  expect(world.git("show", "trunk:a.txt")).toBe("polite");
});

it.each([
  ["the rounds are spent", "touch bad", "date +%N >> bad", [], "has had its 2 rounds", 3],
  ["a round changes nothing", "touch bad", "true", [], "changed nothing", 2],
  ["the review is inconclusive", "touch a", "echo Hmm", ["--review", "fake"], "inconclusive", 2],
  ["a check was edited", "echo '# off' >> .belay/config.yaml", "", [], "concern", 1],
  ["nothing was changed", "true", "", [], "no changes", 1],
])("stops for a person when %s", async (_, prompt, onBelay, flags, words, prompts) => {
  const world = createBatchWorld();
  world.onBelay(onBelay);
  const { code, json } = await world.belay("run", prompt, "--fix", "2", "--deliver", "merge", "--json", ...flags);
  expect({
    code,
    halt: json.course.halt.message,
    prompts: world.prompts().length,
    moves: world.moves().length,
  }).toEqual({
    code: 1,
    halt: expect.stringContaining(words),
    prompts,
    moves: 1,
  });
});

it("goes on once a person has accepted a concern, and lands nothing after a stop", async () => {
  const world = createBatchWorld();
  const { id } = await world.sh("echo '# off' >> .belay/config.yaml", "--deliver", "merge");
  await world.belay("accept", id);
  expect((await world.json("wait", id)).phase).toBe("done");
  const stopped = await world.sh("touch bad", "--deliver", "merge");
  await world.belay("stop", stopped.id);
  expect(await world.json("send", stopped.id, "mv bad good")).toMatchObject({ phase: "review", course: null });
});

it("refuses at once what could not be done with nobody there", async () => {
  const world = createShellWorld();
  expect(await world.refusal("run", "true", "--deliver", "merge")).toEqual([2, "no-checks"]);
  expect(await world.refusal("run", "true", "--deliver", "pr")).toEqual([2, "no-remote"]);
  expect(await world.refusal("run", "true", "--review", "nobody")).toEqual([2, "unknown-runtime"]);
  expect(await world.json("list")).toEqual([]);
});

it("runs again the checks that a crash cut off, and never the turn", async () => {
  const world = createBatchWorld();
  const check = `test -e ${world.root}/again || { touch ${world.root}/again; echo waiting; sleep 600; }`;
  const { id } = await world.sh("touch a", "--check", check, "--deliver", "merge", "--detach");
  await until(async () => (await world.events(id)).some(({ payload }) => payload.text?.includes("waiting")));
  await killHard((await world.show(id)).run.supervisorPid);
  expect(purposes(await world.json("wait", id))).toEqual(["edit", "check", "merge"]);
  expect(world.onTrunk()).toEqual(["a"]);
});

it("stores a review's verdict before its turn's end, so that no crash has it asked for twice", async () => {
  const world = createBatchWorld();
  world.answer(PASS);
  const { id } = await world.sh("touch a", "--review", "fake");
  const kinds = (await world.events(id)).map(({ kind }) => kind).filter((kind) => /^(review|turn)\./.test(kind));
  expect(kinds.slice(-2)).toEqual(["review.finished", "turn.ended"]);
});
