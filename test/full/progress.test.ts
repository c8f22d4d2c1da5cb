import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import which from "which";
import { git, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";
import { onTerminal } from "./support/terminal.ts";

requirePrerequisite(whyMissing("tmux"));
requireSandbox();

const writes = { turn: (agent) => agent.write(`${agent.count("session/prompt")}.txt`, "new") };
const gated = { turn: (agent) => agent.gate("go") };
const waitWhile = (file: string) => `while [ -e '${file}' ]; do sleep 0.05; done`;

function createMergingWorld() {
  const world = createWorld(writes);
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Pat\nemail = pat@example.com\n" });
  return world;
}

async function expectStep(terminal, step: string, release: () => void) {
  await terminal.shows(`s · ${step}`);
  release();
  await terminal.shows("exit ");
  expect(terminal.screen()).not.toContain(step);
}

it.for([["run", "work"], ["doctor"], ["runtimes"]])("%s says which agent it probes", async (args) => {
  const world = createWorld({ start: (agent) => agent.gate("go") });
  await expectStep(onTerminal(world, ...args), "Probing fake", () => world.openGate("go"));
});

it.for([
  [["split", "a goal"], "Working"],
  [["discuss", "a question"], "Waiting for fake"],
  [["race", "work", "--runtime", "fake", "--runtime", "fake"], "Racing: 0 of 2 done"],
  [["batch", "night.yaml"], "1 working"],
])("%j shows that an agent works", async ([args, step]) => {
  const world = createWorld(gated, { files: { "night.yaml": "tasks: [{ id: one, prompt: work }]" } });
  await expectStep(onTerminal(world, ...args), step, () => world.openGate("go"));
});

it.for([
  [["run", "work"], "read-tree --reset -u", "Making the worktree"],
  [["pr", "TASK"], " push ", "Pushing"],
  [["conflicts"], "", "Trying merges"],
  [["gc"], "", "Reclaiming task"],
  [["list"], "", "Reading the tasks"],
])("%j shows what it needs a slow Git for", async ([args, slowCommand, step]) => {
  const world = createMergingWorld();
  await world.belay("merge", (await world.run()).json.id);
  const { id } = (await world.run()).json;
  git(world.root, "clone", "--bare", world.repository, "remote.git");
  git(world.repository, "remote", "add", "origin", join(world.root, "remote.git"));
  const hold = join(world.root, "hold");
  const bin = join(world.root, "bin");
  const slowGit = `#!/bin/sh\ncase "$*" in *"${slowCommand}"*) ${waitWhile(hold)};; esac\nexec ${which.sync("git")} "$@"`;
  writeFiles(world.root, { hold: "", "bin/git": slowGit });
  chmodSync(join(bin, "git"), 0o755);
  const environment = { ...world.environment, PATH: `${bin}:${world.environment.PATH}` };
  const words = args.map((word) => word.replace("TASK", id));
  await expectStep(onTerminal({ ...world, environment }, ...words), step, () => rmSync(hold));
});

it("counts the merges of a queue", async () => {
  const world = createMergingWorld();
  const hold = join(world.root, "hold");
  const first = await world.run("--check", waitWhile(hold));
  const second = await world.run("--check", waitWhile(hold));
  writeFiles(world.root, { hold: "" });
  const terminal = onTerminal(world, "merge", first.json.id, second.json.id);
  await expectStep(terminal, "Checking and merging", () => rmSync(hold));
});

it("says which command of a proposal it is trying", async () => {
  const world = createConfinedWorld({ files: { Makefile: "test:\n\ttail -f /dev/null\n" } });
  const terminal = onTerminal(world, "init");
  await expectStep(terminal, "Check: make test", () => terminal.type("C-c"));
});
