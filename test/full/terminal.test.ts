import { expect, it } from "vitest";
import { git, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";
import { onTerminal } from "./support/terminal.ts";

requirePrerequisite(whyMissing("tmux"));
requireSandbox();

const edit = {
  turn: async (agent) => {
    const toolCall = {
      toolCallId: "t",
      kind: "edit",
      title: "Edit a.txt",
      content: [{ type: "diff", path: "a.txt", oldText: "old\n", newText: "new\n" }],
    };
    await agent.say(`told ${await agent.ask(toolCall)}`);
  },
};

it("streams the answer, wrapped at words, above a status line that leaves no trace", async () => {
  const world = createWorld({
    turn: async (agent) => {
      for (let n = 0; n < 30; n++)
        await agent.say(`word${n} `).then(() => new Promise((resolve) => setTimeout(resolve, 25)));
      await agent.update({ sessionUpdate: "tool_call", toolCallId: "t", title: "Compile everything" });
      await agent.gate("go");
      await agent.update({ sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" });
    },
  });
  const terminal = onTerminal(world, "run", "work", "--check", "true");
  await terminal.shows("s · Compile everything");
  world.openGate("go");
  await terminal.shows("exit 0");
  expect(terminal.screen().match(/word\d+/g)).toEqual(Array.from({ length: 30 }, (_, n) => `word${n}`));
  expect(terminal.screen()).toMatch(/word29\n• Compile everything\n✓ check true passed/);
});

it.for([
  [{}, true],
  [{ NO_COLOR: "1" }, false],
])("with %o, styles its output: %s", async ([variables, styled]) => {
  const world = createWorld();
  const terminal = onTerminal({ ...world, environment: { ...world.environment, ...variables } }, "run", "work");
  await terminal.shows("exit 0");
  expect(terminal.styledScreen().includes("\x1b[")).toBe(styled);
});

it.for([
  ["yes", ["Enter"]],
  ["no", ["Down", "Enter"]],
  ["always", ["Down", "Down", "Down", "Enter"]],
])("shows the diff in the prompt, and passes on the choice %s", async ([answer, keys]) => {
  const terminal = onTerminal(createWorld(edit), "run", "work");
  await terminal.shows("Allow once");
  expect(terminal.screen()).toContain("-old\n  +new");
  terminal.type(...keys);
  await terminal.shows(`told ${answer}`);
});

it("drops the prompt when the request is decided elsewhere", async () => {
  const world = createWorld(edit);
  const terminal = onTerminal(world, "run", "work");
  await terminal.shows("Allow once");
  await world.belay("reject", (await world.pendingRequest()).id);
  await terminal.shows("exit 0");
  expect(terminal.screen()).toContain("told no");
});

it("stops the run on Ctrl-C at a prompt", async () => {
  const world = createWorld(edit);
  const terminal = onTerminal(world, "run", "work");
  await terminal.shows("Allow once");
  terminal.type("C-c");
  await terminal.shows("exit 130");
  expect((await world.json("list"))[0].run.state).toBe("interrupted");
});

it("walks through a form, and asks again for a value that does not fit", async () => {
  const world = createWorld({
    turn: async (agent) => {
      const properties = { size: { type: "string", enum: ["S", "M"] }, count: { type: "integer" } };
      const { result } = await agent.request("elicitation/create", {
        message: "Order",
        requestedSchema: { properties, required: ["size", "count"] },
      });
      await agent.say(JSON.stringify(result.content));
    },
  });
  const terminal = onTerminal(world, "run", "work");
  for (const [text, ...keys] of [
    ["Fill this in?", "Enter"],
    ["Decline to answer", "Down", "Enter"],
    ["◆  count", "x", "Enter"],
    ["whole number", "BSpace", "3", "Enter"],
  ]) {
    await terminal.shows(text);
    terminal.type(...keys);
  }
  await terminal.shows('{"size":"M","count":3}');
});

it("gives a shell in the task's sandbox a terminal of its own, which follows the window's size", async () => {
  const world = createConfinedWorld();
  writeFiles(world.user, { "private.txt": "quince" });
  const { id, worktree } = await world.sh("true");
  const terminal = onTerminal(world, "shell", id);
  await expect.poll(terminal.screen, { timeout: 60_000 }).toMatch(/[$#] *$/m);
  terminal.type(`test -t 0 && stty size; cat ${world.user}/private.txt`, "Enter");
  await terminal.shows("60 60");
  await terminal.shows("No such file");
  terminal.resize(100, 30);
  terminal.type(`until [ "$(stty size)" = "30 100" ]; do sleep 0.1; done; echo re''sized; sleep 600`, "Enter");
  await terminal.shows("resized");
  terminal.type("C-c");
  terminal.type("touch a; git add a; git -c user.name=Me -c user.email=m@example.com commit -qm Mine; exit 5", "Enter");
  await terminal.shows("\nexit 5");
  expect(git(worktree, "log", "-1", "--format=%s")).toBe("Mine");
});
