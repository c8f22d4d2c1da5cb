import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { SOURCES } from "../src/cli/completion/sources.ts";
import { optionsOf } from "../src/cli/flags.ts";
import { catalog } from "../src/cli/program.ts";
import { cliIn } from "./support/cli.ts";
import { completionCases, createCompletionWorld, HOSTILE_TITLE } from "./support/completion.ts";
import { scratchFolder } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

async function suggestions(cli, ...words: string[]) {
  return (await cli.belay("completion", "bash", "--json", "--", ...words)).json.suggestions;
}
const ids = async (cli, ...words: string[]) => (await suggestions(cli, ...words)).map(({ id }) => id);

it("completes at a Tab in bash", async () => {
  const { id, environment, repository } = await createCompletionWorld();
  const cases = completionCases(id);
  // BELAY_TEST_BASH can name another bash, such as 3.2.
  // An interactive bash edits its lines also when they come through a pipe.
  const { stdout } = spawnSync(process.env.BELAY_TEST_BASH ?? "bash", ["--norc", "--noprofile", "-i"], {
    cwd: repository,
    env: { ...environment, TERM: "xterm", INPUTRC: "/dev/null" },
    input: ['eval "$(belay completion bash)"', ...cases.map(([keys]) => `belay ${keys}`), "exit\n"].join("\n"),
    encoding: "utf8",
    // Or it would take over the terminal that the tests run on.
    detached: true,
  });
  expect(stdout.match(/(?<=got ).*(?= end)/g)).toEqual(cases.map(([, got]) => got));
  expect(existsSync(join(repository, "ran"))).toEqual(false);
});

it.for([
  ["re", ["refine", "rewind", "retry", "revert", "receipt", "review", "reject"]],
  ["--v", ["--version"]],
  ["completion ", ["bash", "zsh", "fish"]],
  ["gc ", ["--dry-run", "--json", "--help"]],
  ["merge --no", ["--no-verify"]],
  ["run --deliver ", ["merge", "pr"]],
  ["run --title --dry", []],
  ["run ", []],
  ["shell 7k2f -- npm --", []],
  ["nonsense ", []],
])("after `belay %s`, offers %j", async ([line, offered]) => {
  expect(await ids(createWorld(), ...line.split(" "))).toEqual(offered);
});

it("offers tasks newest first with their titles, and runs no Git for that", async () => {
  const world = await createCompletionWorld();
  const newer = await world.json("run", "fix the dates", "--backlog");
  const withoutGit = cliIn({ cwd: world.repository, env: { ...world.environment, PATH: "" }, inProcess: true });
  expect(await suggestions(withoutGit, "rm", world.id, "")).toEqual([
    { id: newer.id, title: "fix the dates" },
    { id: world.id, title: HOSTILE_TITLE },
  ]);
});

it("offers a request while it is pending, with the agent's words on one harmless line", async () => {
  const world = createWorld({
    turn: (agent) => agent.ask({ toolCallId: "t", kind: "execute", title: "one\ttwo\nthree\u001b[2J" }),
  });
  await world.detach();
  const { id } = await world.pendingRequest();
  const { stdout } = await world.belay("completion", "zsh", "--", "approve", "");
  expect(stdout).toMatch(new RegExp(`^words\\n${id}\\tone two[^\\p{Cc}]+three[^\\p{Cc}]+\\n$`, "u"));
  await world.belay("approve", id);
  expect(await ids(world, "approve", "")).toEqual([]);
});

it("makes no home", async () => {
  const home = join(scratchFolder(), "home");
  const cli = cliIn({ cwd: "/", env: { BELAY_HOME: home }, inProcess: true });
  expect(await ids(cli, "show", "")).toEqual([]);
  expect(existsSync(home)).toEqual(false);
});

it("does not convert what an earlier version stored, whose tasks may still be running", async () => {
  const root = scratchFolder();
  execFileSync("tar", ["-xzf", "test/fixtures/format-1/files.tgz", "--no-same-owner", "-C", root]);
  const stored = () => readFileSync(join(root, "home/store.db"));
  const before = stored();
  const cli = cliIn({ cwd: "/", env: { BELAY_HOME: join(root, "home") }, inProcess: true });
  expect(await ids(cli, "show", "")).toEqual([]);
  expect(stored().equals(before)).toBe(true);
});

it("has a source for each flag that takes a file or a task, and none for a field that is gone", async () => {
  const { names, load } = catalog();
  const commands = await load(names);
  const fields = commands.flatMap(([name, { input, own }]) =>
    Object.keys({ ...input, ...own }).flatMap((field) => [field, `${name} ${field}`]),
  );
  expect(fields).toEqual(expect.arrayContaining(Object.keys(SOURCES)));
  const unserved = commands
    .flatMap(([, command]) => optionsOf(command))
    .filter(({ field, option }) => /<(file|folder|task|batch|discussion)>/.test(option.flags) && !SOURCES[field]);
  expect(unserved).toEqual([]);
});
