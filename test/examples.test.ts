import { Command as Parser } from "commander";
import { forEachChild, parse } from "unbash";
import { expect, it, vi } from "vitest";
import { addCommand } from "../src/cli/flags.ts";
import { catalog } from "../src/cli/program.ts";
import { parseFields } from "../src/operations/input.ts";
import { createWorld } from "./support/world.ts";

vi.mock("../src/cli/read-prompt.ts", () => ({ readPrompt: async () => "from standard input" }));

const { names, load } = catalog();
const commands = await load(names);

/** The arguments of each `belay` in a line for a shell. */
function callsIn(line: string) {
  const calls: string[][] = [];
  const visit = (node) => {
    if (node.type === "Command" && node.name?.value === "belay") calls.push(node.args.map(({ value }) => value));
    forEachChild(node, visit);
  };
  visit(parse(line));
  return calls;
}

/** Takes the words as far as a command's action, and returns that command's name. */
async function commandReachedBy(words: string[]) {
  const program = new Parser().exitOverride().configureOutput({ outputError() {} });
  let reached: string | undefined;
  for (const [name, command] of commands) {
    const action = async (input) => {
      parseFields(command.input ?? {}, input);
      reached = name;
      return 0;
    };
    addCommand(program, name, { ...command, action }, () => {});
  }
  await program.parseAsync(words, { from: "user" });
  return reached;
}

it.for(commands)("has examples that belay %s accepts", async ([name, { examples }]) => {
  for (const { line } of examples) {
    const reached = await Promise.all(callsIn(line).map(commandReachedBy));
    expect(reached[0], line).toEqual(name);
  }
});

it.for(["run work --fixx 2", "run work --approvals some", "dismiss 7k2f 2", "completion csh", "show 7k2f 5h1c"])(
  "would refuse the example belay %s",
  async (line) => {
    await expect(commandReachedBy(line.split(" "))).rejects.toThrow();
  },
);

it.for([
  [["stop"], "belay stop 7k2f"],
  [["worker", "token"], "belay worker token"],
  [["worker", "revoke"], "belay worker revoke builder-1"],
])("ends the help of %j with examples", async ([words, example]) => {
  const { stdout } = await createWorld().belay(...words, "--help");
  expect(stdout.split("\nExamples:\n")[1]).toContain(`  ${example}\n`);
});
