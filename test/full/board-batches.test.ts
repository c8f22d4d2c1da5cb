import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createBatchWorld, memberOf } from "../support/batch-world.ts";
import { startBoard } from "../support/board.ts";
import { writeFiles } from "../support/scratch.ts";
import { button, expectAccessible, shows, useBrowser } from "./support/browser.ts";

const open = useBrowser();
const MARKUP = "<img src=x data-planted>";

async function boardOn(world: ReturnType<typeof createBatchWorld>, path: string) {
  const board = await startBoard(world);
  const page = await open(board.url);
  const visit = (to: string) => page.goto(board.origin + to);
  await visit(path);
  return { page, visit, part: (name: string) => page.getByRole("region", { name, exact: true }) };
}

test("a goal is split, mended where it is refused, and lands once the person accepts a concern", async () => {
  const world = createBatchWorld();
  world.answer({
    title: `Night ${MARKUP}`,
    tasks: [
      { id: "a", prompt: "echo a > a" },
      { id: "check", prompt: "echo '# eased' >> .belay/config.yaml" },
      { id: "both", prompt: "cp a both", after: ["a", "chekc"] },
    ],
  });
  const { page, visit, part } = await boardOn(world, "/batches");
  await page.getByRole("link", { name: "New batch" }).click();
  await page.getByLabel("Goal").fill("Get it ready");
  await button(page, "Split into tasks").click();
  const third = page.getByRole("group", { name: "Task 3" });
  await button(page, "Remove task 3").click();
  await button(page, "Put back both").click();
  await page.getByLabel("Deliver").selectOption("merge");
  await button(page, "Start 3 tasks").click();
  expect(await third.getByRole("alert").innerText()).toBe(`“After” names "chekc", which is no task's id.`);
  await expectAccessible(page);

  // The draft outlives a visit to another view, and the browser asks before a reload.
  await page.getByRole("link", { name: "Inbox" }).click();
  await page.goBack();
  expect(await page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })))).toBe(true);
  await third.getByLabel("After").fill("a, check");
  await button(page, "Start 3 tasks").click();
  await part("Delivered").getByText("test passed").waitFor();
  await part("Needs you").getByText("The change has a concern").waitFor();
  await part("Waiting").getByText("It is held up by check.").waitFor();
  await expectAccessible(page);
  await part("Tasks").getByRole("link", { name: "a Merged" }).press("ArrowRight");
  expect(await page.locator(":focus").textContent()).toBe("both Waiting, after a, check");
  expect(await page.locator("[data-planted]").count()).toBe(0);

  const [batch] = await world.json("batches");
  await visit("/");
  await shows(page, /It starts once \w+ is merged/);
  await expectAccessible(page);
  await visit("/inbox");
  await button(page, "Accept…").waitFor();
  await visit(`/tasks/${memberOf(batch, "check").taskId}`);
  await button(page, "Accept…").waitFor();
  await expectAccessible(page);
  await button(page, "Accept…").click();
  await button(page, "Accept").click();
  await page.getByRole("link", { name: `in batch ${batch.id}` }).click();
  await shows(page, "3 delivered");
  expect(world.onTrunk()).toEqual(["a", "both"]);
  await page.getByRole("link", { name: "Batches" }).click();
  await shows(page, "Done");
  await expectAccessible(page);
});

test("a batch is stopped, added to and resumed, and shows its merge queue", async () => {
  const world = createBatchWorld();
  const gate = (name: string) => `until test -e "$HOME/${name}"; do sleep 0.05; done`;
  const tasks = [{ id: "slow", prompt: `${gate("work")}; touch a` }];
  const { json: batch } = await world.batch({ title: "Night", deliver: "merge", tasks }, "--detach");
  const { page, visit, part } = await boardOn(world, `/batches/${batch.id}`);
  await part("Working").waitFor();
  await button(page, "Stop").click();
  await shows(page, "Nothing starts until you resume it.");
  await button(page, "Add tasks").click();
  await button(page, "Add a task").click();
  await page.getByLabel("Prompt").fill("touch b");
  await expect.poll(() => page.getByLabel("Deliver").inputValue(), { timeout: 45_000 }).toBe("merge");
  await button(page, "Add 1 task").click();
  await part("Waiting").getByText("Its batch is stopped.").waitFor();
  await visit("/");
  await shows(page, "Its batch is stopped.");
  await page
    .getByRole("link", { name: `Batch ${batch.id}` })
    .first()
    .click();
  writeFiles(world.repository, { ".git/hooks/pre-commit": `#!/bin/sh\n${gate("land")}\n` });
  chmodSync(join(world.repository, ".git/hooks/pre-commit"), 0o755);
  await button(page, "Resume").click();
  await part("Merge queue").getByText("touch b").waitFor();
  await expectAccessible(page);
  writeFiles(world.user, { work: "", land: "" });
  await shows(page, "2 delivered");
});

test("a card tells of a usage limit, and a spent budget is raised to go on", async () => {
  const world = createBatchWorld();
  world.rescript({
    turn: async (agent, prompt) => {
      if (agent.fs.existsSync(`${process.env.HOME}/limited`)) agent.fail(-32603, "You've hit your usage limit.");
      agent.fs.writeFileSync(prompt, "");
      agent.update({ sessionUpdate: "usage_update", used: 1, size: 10, cost: { amount: 2, currency: "USD" } });
    },
  });
  world.configure({ maxConcurrentRuns: 1, timeouts: { poll: "1m" } });
  writeFiles(world.user, { limited: "" });
  const tasks = ["a", "b"].map((id) => ({ id, prompt: id }));
  const { json: batch } = await world.batch({ budget: { cost: 1 }, tasks }, "--detach");
  const { page, visit } = await boardOn(world, "/");
  await shows(page, "Belay tries again at");
  await shows(page, "Its runtime is at a usage limit.");
  rmSync(join(world.user, "limited"));
  await world.belay("batches", batch.id, "--resume");
  await visit(`/batches/${batch.id}`);
  await shows(page, "Its budget is spent.");
  await button(page, "Resume").click();
  await page.getByLabel("Most cost").fill("20");
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
  await shows(page, "2 ready");
  await shows(page, "of $20.00");
});
