// The page shows what is so, and a review on it is quick.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { startBoard } from "../support/board.ts";
import { png } from "../support/image.ts";
import { commitFiles, git, until, writeFiles } from "../support/scratch.ts";
import { read, SHELL_AGENT } from "../support/shell-world.ts";
import { boardsIn, button, expectAccessible, shows, useBrowser } from "./support/browser.ts";

const createBoard = boardsIn(useBrowser());

test("the merge dialog shows this delivery in the agent's words, and a merge that fails says so where the person is", async () => {
  const { world, page, visit } = await createBoard(SHELL_AGENT);
  const { id } = await world.json("run", "touch a", "--check", "! ls b clash");
  await world.belay("merge", id);
  await world.belay("send", id, "touch b; echo 'Title: B'; echo 'Commit: feat: add b'");
  commitFiles(world.repository, { clash: "" });
  await visit(`/tasks/${id}/changes`);
  await shows(page, "Checks passed");
  await page.keyboard.press("M");
  await page
    .getByRole("dialog")
    .getByText(/^1 file/)
    .waitFor();
  expect(await page.getByLabel("as the agent proposed it").inputValue()).toMatch(/^feat: add b\n/);
  await button(page, "Merge").click();
  const failure = page.getByRole("alert").filter({ hasText: "Merge failed" });
  await failure.getByText("The output of check").click();
  await failure.locator("pre", { hasText: "clash" }).waitFor();
  await expectAccessible(page);
  await failure.getByRole("button", { name: "Update the task" }).click();
  await shows(page, "1 check failed");
});

test("an update says that it left conflicts, and only the last step can be undone", async () => {
  const { world, page, visit } = await createBoard(SHELL_AGENT, { files: { "a.txt": "old\n" } });
  const { id, worktree } = await world.json("run", "echo one > a.txt");
  commitFiles(world.repository, { "a.txt": "theirs\n" });
  writeFiles(world.agentFolder, {
    "on-belay": `until test -e ${world.root}/go; do sleep 0.05; done; echo two > a.txt; git add a.txt`,
  });
  await visit(`/tasks/${id}/evidence`);
  await page.locator(".tabs").getByText("Conflicts with trunk").waitFor();
  await button(page, "Update from trunk").click();
  await shows(page, "The agent is resolving that");
  await shows(page, "1 conflict being resolved");
  writeFiles(world.root, { go: "" });
  await shows(page, "Turn 2 completed");
  expect(await button(page, "Undo").count()).toBe(0);

  writeFiles(worktree, { "hand.txt": "by hand" });
  await page.getByRole("listitem").filter({ hasText: "Turn 1" }).getByRole("button").click();
  await shows(page, "with the work of 1 later turn");
  await button(page, "Rewind").click();
  await shows(page, "Rewound to turn 1");
  await page.getByRole("listitem").filter({ hasText: "Snapshot of your edits" }).getByRole("button").click();
  await button(page, "Rewind").click();
  await shows(page, "Rewound to snapshot");
  expect(read(worktree, "hand.txt")).toBe("by hand");
  await button(page, "Undo").click();
  await until(async () => (await page.getByText("Rewound to turn 1").count()) === 2);
  expect(read(worktree, "a.txt")).toBe("one\n");
});

test("the merge dialog has setup's files and the task's commits, a long log is whole, and a stopped review changes nothing", async () => {
  const files = { ".belay/config.yaml": "setup: echo set > lock.json", "lock.json": "" };
  const { world, page, visit } = await createBoard(SHELL_AGENT, { files });
  const check = "echo THE-ASSERTION; seq 20000; test -e b";
  const { id } = await world.json("run", "touch a; git add .; git commit -qm 'Add a'", "--check", check);
  await visit(`/tasks/${id}/evidence`);
  await page.locator("pre", { hasText: /THE-ASSERTION\s+1\s+2.*\s10000\s.*\s20000/s }).waitFor();
  writeFiles(world.agentFolder, { "on-belay": "touch b; git add .; git commit -qm 'Add b'" });
  await button(page, "Send the failures to the agent").click();
  await shows(page, "Checks passed");

  writeFiles(world.agentFolder, { "on-belay": "exec sleep 600" });
  await world.belay("review", id, "--detach");
  await until(() => world.prompts()[2]);
  await button(page, "Stop").click();
  await button(page, "Review…").waitFor();
  await page.keyboard.press("M");
  const dialog = page.getByRole("dialog");
  await dialog.getByText("It keeps the task's 2 commits").waitFor();
  const shown = Number.parseInt(await dialog.locator(".marks").innerText(), 10);
  expect(await dialog.getByLabel("Commit message").count()).toBe(0);
  const before = git(world.repository, "rev-parse", "HEAD");
  await button(page, "Merge").click();
  await shows(page, "Merged into trunk");
  expect(git(world.repository, "diff", "--name-only", before).split("\n")).toHaveLength(shown);
  await page.getByRole("link", { name: "Conversation" }).click();
  await page.locator(".prompt > b", { hasText: "Belay" }).first().waitFor();
});

test("an agent that is installed meanwhile is seen when the window gets the focus", async () => {
  const { world, page, visit } = await createBoard({});
  const { runtimes, ...settings } = parse(read(world.home, "config.yaml"));
  const command = join(world.root, "later");
  writeFiles(world.home, {
    "config.yaml": stringify({ ...settings, runtimes: { fake: { ...runtimes.fake, command } } }),
  });
  await visit("/new");
  await shows(page, "is not an executable file");
  symlinkSync(runtimes.fake.command, command);
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await page.getByText("is not an executable file").waitFor({ state: "detached" });
});

test("a long answer reads the same after a reload, and messages stay apart", async () => {
  const { world, page, visit } = await createBoard({
    turn: async (agent) => {
      await agent.say("```\n", { messageId: "a" });
      // Each is too large to share a page with the one before, and is stored before the next comes.
      for (const gate of ["1", "2", "3"])
        await agent.say("# code\n".repeat(11_000), { messageId: "a" }).then(() => agent.gate(gate));
      await agent.say("```\n\n**The summary**", { messageId: "a" });
      for (const messageId of ["b", "c"]) await agent.say(`Message ${messageId}.`, { messageId });
    },
  });
  const { id } = await world.detach();
  for (const gate of ["1", "2", "3"]) {
    await until(async () => (await world.show(id)).run.reply.length >= 77_000 * Number(gate));
    world.openGate(gate);
  }
  await world.belay("wait", id);
  await visit(`/tasks/${id}`);
  await page.locator("strong", { hasText: "The summary" }).waitFor();
  expect({
    headings: await page.locator(".markdown .heading").count(),
    last: (await page.locator(".markdown").allInnerTexts()).slice(-2),
  }).toEqual({ headings: 0, last: ["Message b.", "Message c."] });
});

test("an answer is finished and unread, a search finds all that was said, and an unknown address is not found", async () => {
  const { world, page, visit } = await createBoard({
    turn: (agent) => agent.say("It is 100%25 quince.").then(() => {}),
  });
  const { id } = (await world.run()).json;
  await world.detach("--after", id);
  const done = page.getByRole("region", { name: "Done" });
  await done.getByRole("img", { name: "Unread" }).waitFor();
  await page.getByLabel("State").selectOption("busy");
  await shows(page, "No task matches");
  await button(page, "Clear the filters").click();

  await button(page, "Show as a list").click();
  await page.getByLabel("Search").fill("100%25 quince");
  await until(async () => (await page.locator(".card").count()) === 1);
  await expectAccessible(page);
  expect(await page.getByLabel("Search").inputValue()).toBe("100%25 quince");
  await page.getByLabel("Search").press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(page, "Turn completed");
  await page.keyboard.type("gb");
  await page.locator(".card").first().waitFor();
  await page.getByRole("img", { name: "Unread" }).waitFor({ state: "detached" });

  for (const path of ["/discussions?task=nothing", "/?repository=/nowhere"]) {
    await visit(path);
    await page.getByRole("heading", { name: "Not found" }).waitFor();
  }
  await visit(`/tasks/${(await world.json("fork", id, "--new-session")).id}`);
  await page
    .locator(".empty")
    .getByRole("link", { name: `task ${id}` })
    .waitFor();
});

test("a read that failed while the board was away is repeated", async () => {
  const { world, board, page, visit } = await createBoard({
    turn: (agent) => agent.ask({ kind: "execute", rawInput: { command: "make it" } }).then(() => {}),
  });
  await world.detach();
  await world.pendingRequest();
  const error = { code: "unreachable", message: "The board cannot be reached.", hint: "" };
  await page.route("**/api/inbox*", (route) => route.fulfill({ status: 500, json: { error } }));
  await visit("/inbox");
  await shows(page, error.message);
  await board.kill();
  await shows(page, "Reconnecting");
  await page.unrouteAll();
  await startBoard(world, board.port);
  await shows(page, "make it");
  expect(await page.getByText(error.message).count()).toBe(0);
});

test("a review shows what is new, images and ranges, reverts a file, and dismisses a finding", async () => {
  const lines = Array.from({ length: 60 }, (_, n) => `line ${n + 1}\n`).join("");
  const files = { "a.txt": lines, "b.txt": "b b\n", "logo.png": png() };
  const { world, board, page, visit } = await createBoard(SHELL_AGENT, { files });
  const { id, worktree } = await world.json("run", "sed -i '1,3s/line/row/' a.txt; echo 'b  b' > b.txt");
  await visit(`/tasks/${id}/changes?file=a.txt&line=1`);
  await page.locator("[data-selected-line]").first().waitFor();
  await page.keyboard.type("NNm");
  await page.getByLabel("Comment on lines 1 to 3").and(page.locator(":focus")).fill("All three.");
  await button(page, "Save").click();
  await shows(page, "on lines 1 to 3");
  await board.api(`POST /tasks/${id}/comments`, {
    path: "a.txt",
    side: "new",
    line: 20,
    excerpt: "line 20",
    text: "Far below.",
  });
  await page.reload();
  await shows(page, "Far below.");
  expect(await page.getByText("On a.txt:20").count()).toBe(0);
  await page.getByLabel("Hide white space").click();
  await shows(page, "1 file shown, of 2 changed");
  await page.getByLabel("Hide white space").click();

  await page.getByRole("link", { name: "Conversation" }).click();
  writeFiles(worktree, { "logo.png": png(200) });
  await world.belay("send", id, "true");
  await page.getByRole("link", { name: /^Changes/ }).click();
  await page.getByLabel("Changes to show").selectOption("since");
  await shows(page, "1 file shown, of 3 changed");
  for (const side of ["Before", "After"]) await shows(page, new RegExp(`${side} · \\d+ × \\d+`));
  await expectAccessible(page);
  await page.getByLabel("Changes to show").selectOption("");
  await shows(page, "of 3 files viewed");
  await page.getByTitle("logo.png (modified)").click();
  await button(page, "Revert logo.png").click();
  await shows(page, "of 2 files viewed");
  expect(git(worktree, "status", "--short")).not.toContain("logo.png");

  const findings = [{ severity: "major", title: "Elsewhere", explanation: "Look there.", path: "other.txt" }];
  writeFiles(world.agentFolder, {
    "on-belay": `echo '${JSON.stringify({ verdict: "needs-changes", summary: "No.", findings })}'`,
  });
  await world.belay("review", id);
  await page.getByRole("link", { name: "Evidence" }).click();
  await shows(page, "which the task has not changed");
  await button(page, "Dismiss…").click();
  await page.getByLabel("Why it need not be fixed").fill("Not ours");
  await button(page, "Dismiss").click();
  await shows(page, "Findings dismissed");
  await button(page, "Merge…").waitFor();
  await board.api(`POST /tasks/${id}/send`, {
    comments: (await board.get(`/tasks/${id}/comments`)).map((comment) => comment.id),
  });
  expect(await until(() => world.prompts()[3])).toContain("a.txt:1-3\n> row 1\n> row 2\n> row 3\n\nAll three.");
});
