// A key or a tap decides only what the person meant, and nothing that they wrote is lost.
import { expect, test } from "vitest";
import { until } from "../support/scratch.ts";
import { boardsIn, button, enabled, expectAccessible, shows, useBrowser } from "./support/browser.ts";

const createBoard = boardsIn(useBrowser());
const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true };

const asking = {
  turn: async (agent, prompt) => {
    if (prompt.startsWith("The user rejected")) return;
    if (prompt.startsWith("run "))
      return agent.log(await agent.ask({ kind: "execute", rawInput: { command: prompt } }));
    const requestedSchema = { properties: agent.data, required: ["name"] };
    agent.log((await agent.request("elicitation/create", { message: "Set it up", requestedSchema })).result);
  },
};

test("a form takes what is typed into its first field, keeps it, and sends what it shows", async () => {
  const data = {
    name: { title: "Service name", default: "web" },
    port: { type: "integer", title: "Port", default: 80, minimum: 1, maximum: 9999 },
    mail: { title: "Owner", format: "email" },
    tags: { type: "array", title: "Tags", default: ["a,b", "c"] },
    more: { type: "array", title: "More", default: ["x"] },
  };
  const { world, page, visit } = await createBoard(asking, { data });
  const { id } = await world.detach();
  await world.pendingRequest();
  await world.json("run", "run unseen", "--detach");
  await visit("/inbox");
  await page.getByRole("link", { name: "Approval" }).waitFor();
  await enabled(page, "Answer");
  await page.keyboard.press("Control+a");
  await page.keyboard.type("redis-main");
  expect(await world.json("inbox")).toHaveLength(2);

  await page.keyboard.press("Escape");
  await page.keyboard.press("o");
  await page.waitForURL(/tasks/);
  await page.goBack();
  await page.getByRole("link", { name: "Approval" }).waitFor();
  expect(await page.getByLabel("Service name").inputValue()).toBe("redis-main");

  await page.getByLabel("Port (optional, 1 to 9999)").fill("");
  await page.getByLabel("More").fill("");
  for (const [name, owner, refusal] of [
    ["", "", '"Service name" (name) needs an answer'],
    ["db", "nobody", '"Owner" (mail) must be an email address'],
  ]) {
    await page.getByLabel("Service name").fill(name);
    await page.getByLabel("Owner").fill(owner);
    await button(page, "Answer").click();
    await shows(page, refusal);
  }
  await page.getByLabel("Owner").fill("a@example.com");
  await button(page, "Answer").click();
  await shows(page, "Answered: Set it up");
  await world.belay("wait", id);
  expect(world.log().findLast(({ note }) => note?.action).note.content).toEqual({
    name: "db",
    mail: "a@example.com",
    tags: ["a,b", "c"],
    more: [],
  });
});

test("words that are typed on a question's choices are an answer, and send none of them", async () => {
  const { world, page, visit } = await createBoard({
    turn: async (agent) => {
      const oneOf = ["hi", "hey"].map((word) => ({ const: word, title: word }));
      const properties = { question_0: { oneOf }, question_0_custom: { type: "string", title: "Other" } };
      await agent.request("elicitation/create", { message: "Which word?", requestedSchema: { properties } });
    },
  });
  await visit(`/tasks/${(await world.detach()).id}`);
  await enabled(page, "Answer");
  await page.keyboard.type("cool-1");
  expect(await page.getByLabel("Or in your own words").inputValue()).toBe("cool-1");
  expect(await world.json("inbox")).toHaveLength(1);
});

test("a reason outlasts its request, and the words for a pull request an Escape", async () => {
  const { world, page, visit } = await createBoard({
    turn: async (agent, prompt) => {
      if (prompt === "run it") return void (await agent.ask({ kind: "execute", rawInput: { command: prompt } }));
      agent.write("a.txt", "");
      await agent.say("Title: A\nCommit: Add a\nSummary: It was missing.");
    },
  });
  await visit(`/tasks/${(await world.json("run", "run it", "--detach")).id}`);
  await button(page, "Say why…").click();
  await page.getByLabel("What should the agent do instead?").fill("Use make");
  await button(page, "Stop").click();
  await until(async () => (await page.getByLabel("Follow-up").inputValue()) === "Use make");
  await button(page, "Send").click();
  await shows(page, "Turn completed");
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: /pull request/i }).click();
  for (const label of ["Commit message", "Summary"]) await page.getByLabel(label).fill("Mine");
  await page.keyboard.press("Escape");
  expect(await page.getByLabel("Summary").inputValue()).toBe("Mine");
});

test("a run of keys decides one request, and a rejection takes a reason", async () => {
  const { world, page, visit } = await createBoard(asking);
  for (const [position, prompt] of ["run one", "run two"].entries()) {
    await world.json("run", prompt, "--detach");
    await until(async () => (await world.json("inbox"))[position]);
  }
  await visit("/inbox");
  await enabled(page, "Approve");
  // In the page, so that a slow machine puts no pause between the keys.
  await page.evaluate(async () => {
    const press = () => dispatchEvent(new KeyboardEvent("keydown", { key: "a" }));
    const held = setInterval(press, 50);
    while (!document.querySelector(".request")?.textContent.includes("run two"))
      await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve, 1000));
    clearInterval(held);
  });
  await shows(page, "Approved: run one");
  expect(await world.json("inbox")).toMatchObject([{ action: { command: "run two" } }]);

  await page.keyboard.press("w");
  await page.getByLabel("What should the agent do instead?").fill("Use make");
  await expectAccessible(page);
  await button(page, "Reject").click();
  await shows(page, "Rejected: run two");
  expect(await until(() => world.prompts()[2])).toContain("Use make");
});

test("on a phone the one-time choices are the wide ones, and a task's menu shares their row", async () => {
  const { world, page, visit } = await createBoard(asking, {}, PHONE);
  const { id } = await world.json("run", "run it", "--detach");
  await visit(`/tasks/${id}`);
  await enabled(page, "Approve");
  const box = (name) => button(page, name).boundingBox();
  const [approve, reject, always] = await Promise.all(["Approve", "Reject", /^Always allow/].map(box));
  expect(Math.min(approve.width, reject.width)).toBeGreaterThan(140);
  expect(always.y).toBeGreaterThan(approve.y);
  expect((await box("More actions")).y).toBe((await box("Stop")).y);
});

test("Enter in a field starts nothing, and a plan is sent back and then built", async () => {
  const { world, page } = await createBoard({
    turn: (agent, prompt) =>
      prompt.includes("approved")
        ? agent.write("a.txt", "")
        : agent.say(`1. Step **${agent.count("session/prompt")}**`).then(() => {}),
  });
  await page.keyboard.press("c");
  await page.getByLabel("Prompt").fill("Add a");
  await page.getByLabel("Plan first").check();
  await page.getByLabel("Repository").press("Enter");
  await page.getByLabel("Check", { exact: true }).press("Enter");
  await page.getByLabel("Check", { exact: true }).fill("test -e a.txt");
  await button(page, "Start").click();
  await page.getByLabel("Comments on the plan").fill("Smaller steps");
  await expectAccessible(page);
  await button(page, "Send it back").click();
  await page.locator("strong", { hasText: "2" }).first().waitFor();
  await enabled(page, "Build it");
  await until(async () => (await page.locator("strong", { hasText: "2" }).count()) === 1);
  await button(page, "Build it").click();
  await shows(page, "Checks passed");
  expect(await page.locator(".prompt > b").allInnerTexts()).toEqual(["You", "Belay", "Belay"]);
  expect(await world.json("list")).toHaveLength(1);
});

test("queued messages outlast a stop and another message, whole, and can be edited, removed and sent", async () => {
  const { world, page, visit } = await createBoard({
    turn: (agent, prompt) => (prompt === "do the work" ? agent.cancelled : undefined),
  });
  const { id } = await world.detach();
  await until(() => world.prompts().length);
  const long = `${"word ".repeat(100)}end`;
  for (const text of [long, "second", "third"]) await world.belay("send", id, text, "--detach");
  await visit(`/tasks/${id}`);
  await button(page, "Stop").click();
  await shows(page, "Held back");
  await page.getByLabel("Follow-up").fill("another");
  await button(page, "Send").click();
  await shows(page, "Turn completed");
  await shows(page, long);
  await button(page, "Remove the message").nth(2).click();
  await page.getByText("third").waitFor({ state: "detached" });
  await button(page, "Edit the message").first().click();
  await page.getByLabel("Message", { exact: true }).fill("first");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Evidence" }).click();
  await page.getByRole("link", { name: "Conversation" }).click();
  expect(await page.getByLabel("Follow-up").inputValue()).toBe("");
  await button(page, "Send these").click();
  await until(() => world.prompts().length === 4);
  expect(world.prompts()).toEqual(["do the work", "another", "first", "second"]);
});

test("a backlog task keeps the words typed during a save, and takes other attachments and settings", async () => {
  const { world, page, visit } = await createBoard({});
  const { id } = await world.detach("--backlog", "--check", "false", "--attach", `${world.repository}/README.md`);
  await visit(`/tasks/${id}`);
  await button(page, "Remove README.md").click();
  await button(page, "Remove README.md").waitFor({ state: "detached" });
  await page.route(
    "**/prompt",
    (route) =>
      page
        .getByLabel("Prompt")
        .fill("Saved, and more")
        .then(() => route.continue()),
    { times: 1 },
  );
  await page.getByLabel("Prompt").fill("Saved");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("the notes") });
  await button(page, "Save").click();
  await page.getByRole("list", { name: "Saved attachments" }).getByText("notes.txt").waitFor();
  await enabled(page, "Save");
  expect(await page.getByLabel("Prompt").inputValue()).toBe("Saved, and more");

  await button(page, "Settings…").click();
  await page.getByLabel("Branch").fill("fix/words");
  await page.getByLabel("Checks besides").fill("true");
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await page.locator("[role=dialog]:not(.toast)").waitFor({ state: "detached" });
  await button(page, "Start").click();
  await shows(page, "Checks passed");
  const sent = JSON.stringify(world.received("session/prompt"));
  expect({
    prompts: world.prompts(),
    notes: sent.split("the notes").length - 1,
    readme: sent.includes("README"),
    branch: (await world.show(id)).branch,
  }).toEqual({ prompts: ["Saved, and more"], notes: 1, readme: false, branch: "fix/words" });
});

test("a recipe's draft goes on behind another view, replaces no typing, and a saved recipe can be edited", async () => {
  const { world, page, visit } = await createBoard({
    turn: async (agent, prompt) => {
      if (!prompt.startsWith("Write a recipe")) return;
      await agent.gate("draft");
      await agent.say(JSON.stringify({ yaml: "services:\n  web: drafted", notes: "" }));
    },
  });
  const { id } = (await world.run()).json;
  await visit(`/tasks/${id}/preview`);
  await page.getByLabel("Recipe").fill("services: { web: { command: x } }");
  await button(page, "Save the recipe").click();
  await shows(page, "The keys here are");
  await button(page, "Have fake draft it").click();
  await page.getByText("The keys here are").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Evidence" }).click();
  await page.getByRole("link", { name: "Preview" }).click();
  await button(page, "Cancel the draft").waitFor();
  await page.getByLabel("Recipe").fill("services:\n  web: typed");
  world.openGate("draft");
  await button(page, "Use it in place of mine").waitFor();
  expect(await page.getByLabel("Recipe").inputValue()).toBe("services:\n  web: typed");
  await button(page, "Save the recipe").click();
  await button(page, "Edit the recipe").click();
  await page.getByLabel("Recipe").fill("services:\n  web: edited");
  await button(page, "Save the recipe").click();
  await page.locator("pre", { hasText: /^edited$/ }).waitFor();
  await button(page, "Edit the recipe").click();
  await button(page, "Have fake draft it").click();
  await button(page, "Use it in place of mine").waitFor();
});

test("the prompt box completes the agent's commands and the task's files", async () => {
  const availableCommands = [{ name: "compact", description: "Shorten the conversation" }];
  const { world, page, visit } = await createBoard(
    {
      turn: (agent) =>
        agent
          .update({ sessionUpdate: "available_commands_update", availableCommands: agent.data })
          .then(() => agent.write("greeting.js", "")),
    },
    { data: availableCommands },
  );
  await visit(`/tasks/${(await world.run()).json.id}`);
  const box = page.getByLabel("Follow-up");
  await box.pressSequentially("/co");
  await shows(page, "Shorten the conversation");
  await expectAccessible(page);
  await box.press("Tab");
  await box.pressSequentially("see @gree");
  await page.getByRole("option", { name: "@greeting.js" }).click();
  expect(await box.inputValue()).toBe("/compact see @greeting.js ");
});
