import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import which from "which";
import { CLI } from "./support/cli.ts";
import { git, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const PAGE = readFileSync(new URL("../docs/tutorial.md", import.meta.url), "utf8");
/** The page tells its reader to put their own task's id in place of this one. Nothing else is replaced. */
const SAMPLE_ID = "7k2f9x";

const blocks = [...PAGE.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, text]) => ({ language, text }));

/** Each block of commands, with the output that the page shows for it. */
const steps = blocks.flatMap(({ language, text }, index) => {
  const next = blocks[index + 1];
  return language === "sh" ? { commands: text, shown: next?.language === "text" ? next.text : "" } : [];
});

/** Without what differs between readers: the agent, its time and cost, and a commit's hash. */
const comparable = (output: string) =>
  output.replace(/ {4}\w+ · (un)?confined.*/g, "").replace(/\b[0-9a-f]{12}\b/g, "");

const agent = {
  turn: async ({ fs, say, write }, prompt: string) => {
    if (prompt.startsWith("Fix the failing date test"))
      write("dates.mjs", "export const isLeapYear = (y) => y % 4 === 0 && (y % 100 !== 0 || y % 400 === 0);\n");
    else if (prompt.startsWith("Add a test for the year 2100"))
      fs.appendFileSync("dates.test.mjs", "assert.equal(isLeapYear(2100), false);\n");
    else await say(JSON.stringify({ verdict: "passed", summary: "The rule is right.", findings: [] }));
  },
};

it("takes a reader who types the tutorial's commands to a merged fix, with the output that it shows", async () => {
  const world = createWorld(agent);
  const bin = join(world.root, "bin");
  mkdirSync(bin);
  symlinkSync(CLI, join(bin, "belay"));
  // Only these are on PATH, because `belay doctor` would start any real agent that it found there.
  for (const program of ["node", "npm", "git", "sh", "cat"]) symlinkSync(which.sync(program), join(bin, program));
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Reader\nemail = reader@example.com\n" });
  const env = { ...world.environment, PATH: bin, npm_config_update_notifier: "false" };
  const lastFolder = join(world.root, "last-folder");
  let cwd = world.user;
  let id = SAMPLE_ID;

  for (const { commands, shown } of steps) {
    const script = `trap 'printf %s "$PWD" > "$0"' EXIT\n${commands.replaceAll(SAMPLE_ID, id)}`;
    const { status, stdout, stderr } = spawnSync("sh", ["-ec", script, lastFolder], { cwd, env, encoding: "utf8" });
    const output = stdout + stderr;
    cwd = readFileSync(lastFolder, "utf8");
    id = (await world.json("list"))[0]?.id ?? id;
    expect(status, commands + output).toBe(shown.startsWith("error:") ? 2 : 0);
    expect(comparable(output), commands).toContain(comparable(shown.replaceAll(SAMPLE_ID, id)));
  }

  const settings = blocks.find(({ text }) => text.startsWith("checks:"));
  expect(readFileSync(join(cwd, ".belay/config.yaml"), "utf8")).toContain(settings.text);
  expect({
    subjects: git(cwd, "log", "--format=%s").split("\n"),
    merged: git(cwd, "show", "--format=", "--name-only").split("\n"),
    phase: (await world.show(id)).phase,
    turns: world.prompts().length,
  }).toEqual({
    subjects: ["Fix the leap year rule", "Add a calendar"],
    merged: ["dates.mjs", "dates.test.mjs"],
    phase: "archived",
    turns: 3,
  });
});
