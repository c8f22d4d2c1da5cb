import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.mjs";
import { startBoard } from "../support/board.ts";
import { APP, approveAndStart, setRecipe, textAt } from "../support/preview.ts";
import { writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { button, expectAccessible, shows, useBrowser } from "./support/browser.ts";
import { createConfinedWorld, requireSandbox, serve } from "./support/confined-world.ts";
import { createDesigner, writesPrompt } from "./support/designer.ts";

const open = useBrowser();
requireSandbox();

const VITE = fileURLToPath(new URL("../../node_modules/vite/bin/vite.js", import.meta.url));
const MARKUP = "<img src=x data-planted>";

test("two tasks of a Vite application are previewed at once, confined, each with its own change and WebSocket", async () => {
  const closed = await serve();
  const files = {
    "package.json": '{ "type": "module" }',
    "index.html": '<h1></h1><script type="module" src="/main.ts"></script>',
    "main.ts": 'const word: string = "start"; document.querySelector("h1")!.textContent = word;',
  };
  const world = createConfinedWorld({ files, sandbox: { readPaths: [join(VITE, "../../..")] } });
  const confined = `! curl -s ${closed.url} && ! touch ${world.repository}/planted`;
  setRecipe(world, {
    jobs: { confined },
    services: { web: { run: `node ${VITE} --host $HOST --port $PORT`, ready: { http: "/" } } },
  });
  const board = await startBoard(world);
  const previews = [];
  for (const word of ["quince", "medlar"]) {
    const { id } = await world.sh(`sed -i s/start/${word}/ main.ts`);
    previews.push({ word, id, ...(await approveAndStart(world, id)).json });
  }
  for (const { word, id, url, error } of previews) {
    expect(error).toBeNull();
    const page = await open(url, {}, [board.origin]);
    const [socket] = await Promise.all([
      page.waitForEvent("console", (message) => message.text().includes("[vite] connected")),
      page.reload(),
    ]);
    expect(await page.locator("h1").innerText()).toEqual(word);
    expect(socket.text()).toEqual("[vite] connected.");
    const attempts = await page.evaluate(
      async ({ origin, token, id }) => [
        localStorage.getItem("token"),
        await fetch(`${origin}/api/cards`, { headers: { authorization: `Bearer ${token}` } }).then(
          () => "read",
          () => "refused",
        ),
        await fetch(`${origin}/api/tasks/${id}/check`, { method: "POST", mode: "no-cors" }).then(
          () => {},
          () => {},
        ),
      ],
      { origin: board.origin, token: board.token, id },
    );
    const { runs, changes } = await world.show(id);
    expect(attempts.slice(0, 2)).toEqual([null, "refused"]);
    expect(runs.length).toEqual(1);
    expect(changes).toEqual([{ path: "main.ts", status: "modified" }]);
  }
  expect(closed.requests).toEqual([]);
});

test("a dev server's hot reload reaches the page through a preview, which its card shows until the merge", async () => {
  const files = {
    "package.json": '{ "type": "module" }',
    "index.html": '<h1></h1><script type="module" src="/main.js"></script>',
    "main.js": 'document.querySelector("h1").textContent = "start"; import.meta.hot.accept();',
    // A preview has a copy of the files, so the edit is made from within.
    "vite.config.js": `import { execSync } from "node:child_process";
      const edit = (_, response) => response.end(execSync("sed -i s/quince/medlar/ main.js"));
      export default { plugins: [{ name: "edit", configureServer: (server) => void server.middlewares.use("/edit", edit) }] };`,
  };
  const world = createConfinedWorld({ files, sandbox: { readPaths: [join(VITE, "../../..")] } });
  setRecipe(world, { services: { web: { run: `node ${VITE} --host $HOST --port $PORT`, ready: { http: "/" } } } });
  const { id } = await world.sh("sed -i s/start/quince/ main.js");
  const { url } = (await approveAndStart(world, id)).json;
  const page = await open(url);
  await Promise.all([page.waitForEvent("console", (message) => message.text() === "[vite] connected."), page.reload()]);
  await shows(page, "quince");
  await page.evaluate("window.isSamePage = true");
  await textAt(new URL("/edit", url).href);
  await shows(page, "medlar");
  expect(await page.evaluate("window.isSamePage")).toBe(true);

  const board = await open((await startBoard(world)).url);
  const mark = board.locator(".card").getByText("Preview");
  await mark.waitFor();
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  expect((await world.belay("merge", id)).code).toBe(0);
  await mark.waitFor({ state: "detached" });
  await expect(textAt(url)).rejects.toThrow();
});

test("a recipe is drafted, edited, saved and approved, and its preview restarted and stopped", async () => {
  const turn = (agent, prompt) =>
    void (
      prompt.startsWith("Write a recipe") &&
      agent.say(JSON.stringify({ yaml: "services:\n  web: { rum: x }", notes: agent.data }))
    );
  const world = createWorld({ turn }, { files: APP, data: MARKUP });
  const { id, worktree } = (await world.run()).json;
  onTestFinished(() => world.belay("preview", id, "--stop"));
  const page = await open((await startBoard(world)).url.replace("/#", `/tasks/${id}/preview#`));
  await button(page, "Have fake draft it").click();
  await shows(page, 'Did you mean "run"');
  await shows(page, MARKUP);
  await expectAccessible(page);
  await page.getByLabel("Recipe").fill(`services:\n  web: echo '${MARKUP}'; node app.mjs`);
  await button(page, "Save the recipe").click();
  await shows(page, "Read the recipe before you approve it");
  await expectAccessible(page);
  await button(page, "Approve and start").click();
  const url = await page.getByRole("link", { name: /^http/ }).getAttribute("href");
  expect(await textAt(url)).toBe("start");
  await shows(page, "serving start");
  writeFiles(worktree, { "page.txt": "broken" });
  await shows(page, "It shows earlier files");
  await button(page, "Restart").click();
  await shows(page, "The earlier preview still serves");
  await shows(page, "The page is broken");
  await expectAccessible(page);
  await button(page, "Stop the preview").click();
  await button(page, "Start the preview").waitFor();
  expect(await page.locator("[data-planted]").count()).toBe(0);
});

test("a team's answer, criticism and correction stay visible, and the discussion becomes a task", async () => {
  const world = createWorld(
    {
      turn: async (agent, prompt) => {
        const findings = [{ severity: "major", title: `Wrong ${agent.data}`, explanation: "It is b." }];
        const lines = {
          skeptic: JSON.stringify({ verdict: "needs-changes", summary: "No.", findings }),
          verifier: "I agree!",
          lead: "It is b, then.",
        };
        await agent.say(lines[/You are the (\w+)/.exec(prompt)?.[1]] ?? `It is a. ${agent.data}`);
      },
    },
    { data: MARKUP },
  );
  const page = await open((await startBoard(world)).url);
  await page.keyboard.type("gu");
  await page.getByLabel("Question").fill("Where is it?");
  await page.getByLabel("Mode", { exact: true }).selectOption("team");
  await expectAccessible(page);
  await button(page, "Ask").click();
  await button(page, "Make a task").waitFor();
  expect(await page.getByRole("article").allInnerTexts()).toEqual([
    expect.stringMatching(/Lead.*corrected below.*It is a\. <img/s),
    expect.stringMatching(/Skeptic.*has a material concern.*Wrong <img/s),
    expect.stringMatching(/Verifier.*gave no usable judgement/s),
    expect.stringMatching(/correction.*It is b, then/s),
  ]);
  expect(await page.locator("[data-planted]").count()).toEqual(0);
  expect(await page.getByText("I agree!").isVisible()).toEqual(false);
  await expectAccessible(page);
  await page.getByLabel("Question").fill("Sure?");
  await button(page, "Ask").click();
  await page.getByRole("article").nth(7).waitFor();
  await button(page, "Make a task").click();
  await page.getByLabel("Prompt").fill("Move it");
  await button(page, "Start").click();
  await shows(page, "Turn completed");
  expect(JSON.stringify(world.received("session/prompt").at(-1))).toMatch(/Move it.*Where is it.*It is b, then/);
  await page.keyboard.type("gb");
  await page.locator(".card").waitFor();
  expect(await page.locator(".card").count()).toBe(1);
});

test("a panel's speaker is asked again or left out, and the loss of the discussed task is stated", async () => {
  const world = createWorld({
    turn: async (agent, prompt) => void (prompt.includes("Silence") || (await agent.say("Yes."))),
  });
  const task = (await world.run()).json;
  const attach = ["--attach", join(world.repository, "README.md")];
  const { id } = await world.json(
    "discuss",
    "Silence?",
    "--task",
    task.id,
    "--runtime",
    "fake",
    "--runtime",
    "fake",
    ...attach,
  );
  await world.belay("rm", task.id);
  const page = await open((await startBoard(world)).url.replace("/#", `/discussions/${id}#`));
  for (const text of ["It gave no answer.", "README.md", "further questions are about your checkout"])
    await shows(page, text);
  await button(page, "Ask it again…").last().click();
  expect({
    question: await page.getByLabel("Question").inputValue(),
    asked: await page.getByRole("checkbox").evaluateAll((boxes) => boxes.map(({ checked }) => checked)),
  }).toEqual({ question: "Silence?", asked: [false, true] });
  await expectAccessible(page);
  await button(page, "Ask").click();
  await page.getByRole("article").nth(2).waitFor();
  await button(page, "Make a task").waitFor();
  expect([await page.getByRole("article").count(), await button(page, "Ask it again…").count()]).toEqual([3, 2]);
});

test("a page on the canvas cannot lead the browser to another address", async () => {
  const world = createDesigner({ turn: writesPrompt });
  const elsewhere = await serve();
  const { url } = await world.json("design", `<a href="${elsewhere.url}">Away</a>`);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  const refused = page.waitForEvent("console", (message) => message.text().includes("frame-src"));
  await page.frameLocator("iframe").getByText("Away").click();
  await refused;
  await shows(page, "That link leads out of the design");
  await page.frameLocator("iframe").getByText("Away").waitFor();
  expect(elsewhere.requests).toEqual([]);
});

test("a change is to the revision on the canvas, whose links stay in it", async () => {
  const world = createDesigner({
    turn: async (agent, prompt) => {
      agent.write(`${prompt}.html`, `<h1>Page ${prompt}</h1>`);
      agent.write("index.html", `<h1>${prompt}</h1><a href="/one.html">More</a>`);
      await agent.inspect("open_candidate");
    },
  });
  const { id } = await world.json("design", "one");
  await world.belay("send", id, "two");
  const board = await startBoard(world);
  const page = await open(board.url.replace("/#", `/designs/${id}#`), {}, ["http://127.0.0.1:2", "http://localhost:2"]);
  const canvas = page.frameLocator("iframe").frameLocator("iframe");
  await page.getByLabel("Revision").selectOption("1");
  await canvas.getByRole("heading", { name: "one" }).waitFor();
  await canvas.getByText("More").click();
  await canvas.getByText("Page one").waitFor();
  expect(page.frames().at(-1).url()).toMatch(/\/1\/one\.html$/);
  await page.getByPlaceholder("Ask for a change to revision 1").fill("three");
  await button(page, "Send").click();
  await canvas.getByRole("heading", { name: "three" }).waitFor();
  const [saved] = await Promise.all([page.waitForEvent("download"), button(page, "Export as a ZIP file").click()]);
  expect(Object.keys(unzipSync(readFileSync(await saved.path()))).sort()).toEqual([
    "index.html",
    "one.html",
    "three.html",
  ]);
});

test("a design appears on the canvas, where it cannot reach the board, and is changed, restored and exported", async () => {
  const world = createDesigner({ turn: writesPrompt });
  const page = await open((await startBoard(world)).url, {}, ["http://127.0.0.1:2", "http://localhost:2"]);
  await page.keyboard.type("gn");
  const probe =
    "try { parent.localStorage.token; word = 'reached'; } catch { word = 'apart'; } document.querySelector('h1').append(word)";
  await page.getByLabel("Brief").fill(`<html lang="en"><title>A</title><h1>One </h1><script>${probe}</script>`);
  await expectAccessible(page);
  await button(page, "Design").click();
  const canvas = page.frameLocator("iframe").frameLocator("iframe");
  await canvas.getByText("One apart").waitFor();
  await shows(page, "Ready");
  await expectAccessible(page);
  await page.getByLabel("Follow-up").fill("<h1>Two</h1>");
  await button(page, "Send").click();
  await canvas.getByText("Two").waitFor();
  await page.getByLabel("Revision").selectOption("1");
  await button(page, "Restore").click();
  await page.locator("iframe[title='Revision 3']").waitFor();
  await canvas.getByText("One apart").waitFor();
  const [saved] = await Promise.all([page.waitForEvent("download"), button(page, "Export as a ZIP file").click()]);
  expect(Buffer.from(unzipSync(readFileSync(await saved.path()))["index.html"]).toString()).toContain("<h1>One");
  await button(page, "Remove the design").click();
  await button(page, "Remove").click();
  await shows(page, "git show refs/belay/saved");
  expect(page.url()).toMatch(/\/designs$/);
  expect(await world.json("designs")).toEqual([]);
});
