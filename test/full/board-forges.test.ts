import { expect, test } from "vitest";
import { startBoard } from "../support/board.ts";
import { button, expectAccessible, shows, useBrowser } from "./support/browser.ts";
import { requireForges } from "./support/forges/index.ts";
import { createForgeWorld } from "./support/forges/world.ts";

const open = useBrowser();
requireForges();

const MARKUP = "<img src=x data-planted>";

test("a stranger's issue is picked, approved, delivered as a pull request, answered and merged", async () => {
  const { rig, ...world } = await createForgeWorld("gitea");
  await rig.openIssue("colleague", {
    title: "The basket forgets its items after a sign-in on a phone",
    text: "Often.",
  });
  await rig.openIssue("stranger", { title: "Totals are off", text: `By a cent. <!-- hidden --> ${MARKUP}` });
  world.onBelay("printf 'one\\ntwo\\n' > a.txt; printf 'Title: Round the totals\\nSummary: They are rounded.\\n'");
  const board = await startBoard(world);
  const page = await open(board.url);
  await page.getByRole("link", { name: "New task" }).first().click();
  await button(page, "From an issue…").click();
  await button(page, /Totals are off/).waitFor();
  await expectAccessible(page);
  await button(page, /Totals are off/).click();
  await page.getByLabel("Check", { exact: true }).fill("grep one a.txt");
  await page.getByText("Names, order").click();
  await page.getByLabel("Deliver").selectOption("pr");
  await button(page, "Start").click();
  await shows(page, `<!-- hidden --> ${MARKUP}`);
  await expectAccessible(page);
  expect(world.prompts()).toEqual([]);
  await button(page, "Send it").click();

  await shows(page, "Pull request draft");
  const [{ number }] = await rig.requests();
  await rig.report(number, { name: "build", status: "passed" });
  await rig.comment("stranger", number, `Use a digit. ${MARKUP}`);
  await rig.comment("colleague", number, "Is this line needed?", { path: "a.txt", line: 2 });
  await rig.review(number, "approved");
  await page.getByRole("link", { name: "Evidence" }).click();
  await button(page, "Refresh the pull request").click();
  await shows(page, "colleague approved");
  const strangers = page.getByRole("figure", { name: "Comment by stranger" });
  await strangers.getByText("cannot write to the repository").waitFor();
  await expectAccessible(page);
  world.onBelay("sed -i s/two/2/ a.txt");
  await strangers.getByRole("button", { name: "Send it to the agent" }).click();
  await strangers.getByText("sent to the agent").waitFor();

  const [{ id, branch }] = await world.json("list");
  await world.when(id, ({ delivery }) => world.there(branch, "a.txt").includes("2") && !delivery.stale);
  await button(page, "Merge on Gitea…").click();
  await expectAccessible(page);
  await button(page, "Merge").click();
  await shows(page, "Merged into trunk");
  expect(world.there("trunk", "a.txt")).toBe("one\n2");
  expect(await page.locator("[data-planted]").count()).toBe(0);
});
