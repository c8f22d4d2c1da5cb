import { chmodSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startBoard } from "../support/board.ts";
import { git, until, writeFiles } from "../support/scratch.ts";
import { killHard } from "../support/world.ts";
import { boardsIn, button, enabled, expectAccessible, shows, useBrowser } from "./support/browser.ts";

const open = useBrowser();
const createBoard = boardsIn(open);

test("a newcomer creates a task, decides, comments on a line, has it reviewed and merges it", async () => {
  const { world, page } = await createBoard({
    turn: async (agent, prompt) => {
      if (prompt.startsWith("Review the change")) {
        const findings = [
          { severity: "nit", title: "Could be shorter", explanation: "Drop a word.", path: "greet.js", line: 2 },
        ];
        return void (await agent.say(JSON.stringify({ verdict: "passed", summary: "Fine.", findings })));
      }
      if (prompt.includes("I have comments"))
        return agent.write("greet.js", "// Greets.\nexport const greeting = 'hello there';\n");
      await agent.think("Let me see.");
      await agent.update({
        sessionUpdate: "plan",
        entries: [{ content: "Greet", priority: "high", status: "in_progress" }],
      });
      const allowed = await agent.ask({
        title: "Run",
        kind: "execute",
        rawInput: { command: "npm run build -- --all" },
      });
      const oneOf = ["hi", "hey"].map((word) => ({ const: word, title: word }));
      const { result } = await agent.request("elicitation/create", {
        message: "Which word?",
        requestedSchema: { properties: { question_0: { oneOf } } },
      });
      agent.write("greet.js", `// Greets.\nexport const greeting = '${result.content.question_0}';\n`);
      await agent.say(`You said **${allowed}**.`);
    },
  });
  expect(page.url()).not.toContain("token");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Write a task" }).click();
  await page.getByLabel("Prompt").fill("Add a greeting");
  await page.getByLabel("Check", { exact: true }).fill("grep greeting greet.js");
  for (const [type, name] of [
    ["paste", "pasted.txt"],
    ["drop", "dropped.txt"],
  ]) {
    await page.getByLabel("Prompt").evaluate(
      (field, [type, name]) => {
        const data = new DataTransfer();
        data.items.add(new File([`text of ${name}`], name));
        field.dispatchEvent(
          type === "paste"
            ? // Firefox empties the data of a ClipboardEvent that a script has made.
              Object.assign(new Event(type, { bubbles: true }), { clipboardData: data })
            : new DragEvent(type, { dataTransfer: data, bubbles: true }),
        );
      },
      [type, name],
    );
    await shows(page, name);
  }
  await expectAccessible(page);
  await page.keyboard.press("Control+Enter");

  await shows(page, "npm run build -- --all");
  expect(JSON.stringify(world.received("session/prompt"))).toMatch(/text of pasted.txt.*text of dropped.txt/);
  await enabled(page, "Approve");
  await expectAccessible(page);
  await page.keyboard.type("gi");
  await page.waitForURL(/inbox\/\w+/);
  await enabled(page, "Approve");
  await expectAccessible(page);
  await page.keyboard.press("a");
  await enabled(page, "Answer");
  await expectAccessible(page);
  await page.keyboard.press("2");
  await shows(page, "Nothing needs you");

  await page.keyboard.type("gb");
  const card = page.getByRole("region", { name: "Review" }).getByRole("link");
  await card.getByText("Checks passed").waitFor();
  await expectAccessible(page);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await page.locator("strong", { hasText: "yes" }).waitFor();
  await page.keyboard.type("gd");
  await page.getByText("'hey'").hover();
  await button(page, "Comment on this line").click();
  await page.getByLabel("Comment on line 2").fill("Say more.");
  await expectAccessible(page);
  await button(page, "Save").click();
  // The box is ticked a moment after the click, which is too late for `check`.
  await page.getByLabel("Viewed", { exact: true }).click();
  await shows(page, "1 of 1 file viewed");
  await page.keyboard.type("m");
  await page.getByLabel("Comment on line 1").fill("Keep this.");
  await page.keyboard.press("Control+Enter");
  await button(page, "Send 2 comments…").waitFor();
  await page.keyboard.press("v");
  await until(async () => (await page.getByText("1 of 1 file viewed").count()) === 1);
  await page.reload();
  await shows(page, "1 of 1 file viewed");
  await button(page, "Send 2 comments…").click();
  await button(page, "Send").click();
  await shows(page, "'hello there'");
  await shows(page, "0 of 1 file viewed");
  expect(world.prompts()[1]).toContain(
    "greet.js:2\n> export const greeting = 'hey';\n\nSay more.\n\ngreet.js:1\n> // Greets.\n\nKeep this.",
  );

  await button(page, "Review…").click();
  await expectAccessible(page);
  await button(page, "Start the review").click();
  await shows(page, "Could be shorter");
  await shows(page, "Review passed");
  await page.keyboard.press("s");
  await button(page, "Unified").waitFor();
  await expectAccessible(page);
  await button(page, "Merge…").click();
  await page.getByLabel("Commit message").fill("Greet people");
  await button(page, "Merge").click();
  await shows(page, "Merged into trunk");
  expect(git(world.repository, "log", "-1", "--format=%s")).toBe("Greet people");
  expect(readFileSync(join(world.repository, "greet.js"), "utf8")).toContain("hello there");
  await page.keyboard.type("ge");
  await shows(page, "Merge completed");
  await expectAccessible(page);
});

test("a restart of the server during a run loses and doubles nothing, also of what is sent meanwhile", async () => {
  const { world, board, page, visit } = await createBoard({
    turn: async (agent, prompt) => {
      if (prompt !== "do the work") return void (await agent.say("Followed up."));
      for (let n = 1; n <= 90; n++) {
        await agent.say(`w${n} `);
        if (n % 30 === 0) await agent.gate(`g${n}`);
      }
    },
  });
  const { id } = await world.detach();
  await visit(`/tasks/${id}`);
  await shows(page, "w30");
  await board.kill();
  await shows(page, "Reconnecting");
  world.openGate("g30");
  await world.noted("at g60");
  await page.getByLabel("Follow-up").fill("one more thing");
  await button(page, "Queue").click();

  // The board gets the follow-up, and its first answer is lost on the way back.
  await page.route("**/send", async (route) => {
    const answer = await route.fetch().catch(() => undefined);
    await route.abort();
    if (answer) await page.unroute("**/send");
  });
  await startBoard(world, board.port);
  await page.getByRole("list", { name: "Not sent yet" }).getByText("one more thing").waitFor();
  await until(async () => (await page.getByLabel("Follow-up").inputValue()) === "");
  for (const gate of ["g60", "g90"]) world.openGate(gate);
  await shows(page, "Followed up.");
  await world.belay("wait", id);
  const words = Array.from({ length: 90 }, (_, n) => `w${n + 1}`).join(" ");
  expect(await page.locator(".markdown").allInnerTexts()).toEqual([words, "Followed up."]);
  expect(world.prompts()).toEqual(["do the work", "one more thing"]);
  expect(await page.getByText("Reconnecting").count()).toBe(0);
});

test("markup stays text in every field that an agent or a user controls", async () => {
  const markup = (name: string) => `<img src=x onerror=alert(1) data-planted>${name}`;
  const names = [
    "model",
    "control",
    "say",
    "thought",
    "tool",
    "output",
    "plan",
    "title",
    "command",
    "option",
    "question",
    "choice",
    "file",
    "line",
    "summary",
    "finding",
    "explanation",
    "error",
  ];
  const data = Object.fromEntries(names.map((name) => [name, markup(name)]));
  const configOptions = [
    {
      id: "model",
      name: data.control,
      category: "model",
      type: "select",
      currentValue: "m",
      options: [{ value: "m", name: data.model }],
    },
  ];
  const { world, board, page, visit } = await createBoard(
    {
      session: { configOptions },
      turn: async (agent, prompt) => {
        const { data } = agent;
        if (prompt.startsWith("Review the change")) {
          const findings = [
            { severity: "major", title: data.finding, explanation: data.explanation, path: data.file, line: 1 },
          ];
          return void (await agent.say(JSON.stringify({ verdict: "needs-changes", summary: data.summary, findings })));
        }
        if (prompt === "fail") agent.fail(-32603, data.error);
        await agent.think(data.thought);
        await agent.say(
          `${data.say}\n\n<script>alert(1)</script>\n\n![remote](http://127.0.0.1:1/a.png) ![local](/api/cards) [script](javascript:alert(1)) [inward](/#token=x) a\u202eb`,
        );
        await agent.update({
          sessionUpdate: "plan",
          entries: [{ content: data.plan, priority: "high", status: "in_progress" }],
        });
        await agent.update({
          sessionUpdate: "tool_call",
          toolCallId: "t",
          title: data.tool,
          status: "completed",
          content: [{ type: "content", content: { type: "text", text: data.output } }],
        });
        await agent.ask(
          { title: data.title, kind: "edit", content: [{ type: "diff", path: data.file, newText: data.line }] },
          [{ optionId: "o", name: data.option, kind: "allow_always" }],
        );
        await agent.ask({ kind: "execute", rawInput: { command: data.command } });
        await agent.request("elicitation/create", {
          message: data.question,
          requestedSchema: { properties: { pick: { enum: [data.choice] } } },
        });
        agent.write(data.file, `${data.line}\n`);
      },
    },
    { data },
  );
  const asText = async (...seen: string[]) => {
    for (const name of seen) await page.getByText(markup(name)).first().waitFor({ state: "attached" });
    expect(await page.locator("[data-planted], main img, main script, .markdown a:not([href^='http'])").count()).toBe(
      0,
    );
  };
  await page.keyboard.press("c");
  await asText("model");
  await page.getByLabel("Prompt").fill(markup("prompt"));
  await page.getByLabel("Check", { exact: true }).fill(`echo '${markup("check")}'; false`);
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: markup("attached"), mimeType: "text/plain", buffer: Buffer.from("x") });
  await button(page, "Start").click();
  await asText("title", "file", "line", "option", "prompt", "attached", "say", "plan");
  await shows(page, "a\\u202eb");
  await button(page, "Reject").click();
  await asText("command");
  await button(page, "Approve").click();
  await asText("question", "choice");
  await page.getByRole("radio").check();
  await button(page, "Answer").click();
  await shows(page, "1 check failed");
  for (const name of [/Thinking/, />tool/, /Check echo/]) await page.getByRole("button", { name }).click();
  await asText("thought", "tool", "output", "check");

  const [{ id }] = await world.json("list");
  await world.belay("review", id);
  await board.api(`POST /tasks/${id}/comments`, {
    path: data.file,
    side: "new",
    line: 1,
    excerpt: markup("excerpt"),
    text: markup("comment"),
  });
  await visit(`/tasks/${id}/changes`);
  await asText("file", "line", "finding", "explanation", "comment", "excerpt");
  await page.keyboard.type("ge");
  await asText("summary", "finding", "check");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("controls");
  await page.keyboard.press("Enter");
  await asText("control", "model");
  await expectAccessible(page);
  await world.belay("send", id, "fail");
  for (const [path, ...seen] of [
    ["/", "prompt"],
    ["/inbox", "prompt", "error"],
    ["/runtimes", "model"],
  ]) {
    await visit(path);
    await asText(...seen);
  }
  await page.getByText("Capabilities, models and controls").click();
  await expectAccessible(page);
});

test("evidence turns stale when a file is edited, and then merging needs force", async () => {
  const { world, page, visit } = await createBoard({ turn: (agent) => agent.write("a.txt", "a\n") });
  const { id, worktree } = (await world.run("--check", "true")).json;
  await visit(`/tasks/${id}/evidence`);
  await shows(page, "Checks passed");
  writeFiles(worktree, { "a.txt": "edited\n" });
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await button(page, "Run the checks").waitFor();
  expect(await page.locator("[data-tone=good]").count()).toBe(0);
  await page.keyboard.press("M");
  await button(page, "Merge").click();
  await shows(page, "check true is stale");
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  await button(page, "Rewind to here…").click();
  await button(page, "Rewind").click();
  await shows(page, "Checks passed");
  await button(page, "Undo").click();
  await shows(page, "Checks stale");
  // The files are back a moment before the task is idle, and only then can it be merged.
  await button(page, "Run the checks").waitFor();
  await page.keyboard.press("M");
  await button(page, "Merge").click();
  await page.getByLabel("Go on anyway").check();
  await button(page, "Merge").click();
  await shows(page, "By force, although check true is stale");
});

test("at phone width the inbox takes a form and recovers a lost run, and notifies only of what is not on screen", async () => {
  const properties = {
    port: { type: "integer", title: "Port" },
    tls: { type: "boolean", title: "TLS" },
    tags: { type: "array", title: "Tags", items: { enum: ["a", "b"] } },
  };
  const { world, page, visit } = await createBoard(
    {
      turn: async (agent) =>
        agent.log(
          (
            await agent.request("elicitation/create", {
              message: "Set it up",
              requestedSchema: { properties: agent.data, required: ["port"] },
            })
          ).result,
        ),
    },
    { data: properties },
    { viewport: { width: 375, height: 667 }, hasTouch: true },
  );
  await page.addInitScript(() => {
    window.notified = [];
    window.Notification = class extends EventTarget {
      static permission = "granted";
      constructor(title, { body }) {
        super();
        window.notified.push(`${title}: ${body}`);
      }
    };
  });
  await visit("/inbox");
  await shows(page, "Nothing needs you");
  const { id } = await world.detach();
  await shows(page, "Set it up");
  await killHard((await world.show(id)).run.supervisorPid);
  await page.getByRole("link", { name: "Needs recovery" }).tap();
  await enabled(page, "Send it again");
  await expectAccessible(page);
  expect(await page.evaluate("notified")).toEqual([
    "do the work: The agent needs your decision.",
    expect.stringContaining("supervised this run ended"),
  ]);
  await button(page, "Send it again").tap();
  await page.getByLabel("Port").fill("many");
  await button(page, "Answer").tap();
  await shows(page, "Port must be a whole number");
  await page.getByLabel("Port").fill("8080");
  for (const name of ["No", "b"]) await page.getByLabel(name, { exact: true }).check();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await expectAccessible(page);
  await button(page, "Answer").tap();
  await world.belay("wait", id);
  expect(world.log().findLast(({ note }) => note?.action).note.content).toEqual({
    port: 8080,
    tls: false,
    tags: ["b"],
  });

  await visit(`/tasks/${id}`);
  await page.getByLabel("Follow-up").fill("again");
  await button(page, "Send").tap();
  await enabled(page, "Answer");
  expect(await page.evaluate("notified")).toEqual([]);
  await button(page, "Stop").tap();
  await shows(page, "Turn stopped");
});

test("a task is refined, kept in the backlog, found, edited and started, and a race is compared", async () => {
  const { world, page } = await createBoard({
    turn: (agent, prompt) =>
      prompt.startsWith("Turn the rough")
        ? agent.say('{"title":"Sort the list","prompt":"Goal: a sorted list."}').then(() => {})
        : agent.write("a.txt", "sorted\n"),
  });
  await page.keyboard.press("c");
  await page.getByLabel("Prompt").fill("sort it");
  await button(page, "Refine").click();
  await button(page, "Undo").waitFor();
  expect(await page.getByLabel("Prompt").inputValue()).toBe("Sort the list\n\nGoal: a sorted list.");
  await button(page, "Save to backlog").click();
  await page.getByRole("region", { name: "Backlog" }).getByText("Sort the list").waitFor();
  await page.keyboard.type("/nothing like it");
  await shows(page, "No task matches");
  await page.keyboard.press("Escape");
  expect(await page.getByLabel("Search").inputValue()).toBe("nothing like it");
  await page.keyboard.press("?");
  await shows(page, "Column to the left");
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await page.locator("[role=dialog]:not(.toast)").waitFor({ state: "detached" });
  await page.keyboard.press("Control+k");
  await page.keyboard.type("sort");
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await page.getByLabel("Prompt").fill("Sort the list by name");
  await button(page, "Start").click();
  await shows(page, "Turn completed");
  expect(world.prompts().at(-1)).toBe("Sort the list by name");

  await page.keyboard.press("c");
  await page.getByLabel("Prompt").fill("Race it");
  await button(page, "Race another runtime").click();
  await page.getByLabel("Runtime 2", { exact: true }).selectOption("fake");
  await button(page, "Start the race").click();
  await page.getByText("Ranked by").nth(1).waitFor();
  await page.getByText("+sorted").nth(1).waitFor();
  await expectAccessible(page);
});

test("a long transcript opens at its end, follows new text only from there, and reaches back to its start", async () => {
  const { world, page, visit } = await createBoard({
    turn: async (agent) => {
      for (let n = 0; n < 300; n++) {
        await agent.update({
          sessionUpdate: "tool_call",
          toolCallId: `c${n}`,
          title: `Step ${n}.`,
          status: "completed",
        });
        await agent.say(`Said ${n}.`);
      }
      for (const gate of ["one", "two"]) {
        await agent.gate(gate);
        await agent.say(`\n\n${"More.\n\n".repeat(60)}End of ${gate}.`);
      }
    },
  });
  const { id } = await world.detach();
  await world.noted("at one");
  await visit(`/tasks/${id}`);
  const transcript = page.getByRole("region", { name: "Transcript" });
  const inView = async (text: string) => {
    const box = await transcript.getByText(text).boundingBox();
    return box.y > 0 && box.y < 800;
  };
  await until(() => inView("Said 299."));
  expect(await transcript.locator("[data-index]").count()).toBeLessThan(60);
  world.openGate("one");
  await until(() => inView("End of one."));
  await until(async () => {
    await transcript.evaluate((element) => element.scrollTo(0, 0));
    return (await transcript.getByText("do the work").count()) > 0;
  });
  world.openGate("two");
  await button(page, "Stop").waitFor({ state: "detached" });
  expect(await inView("do the work")).toBe(true);
  await button(page, "Latest").click();
  await until(() => inView("End of two."));
});

test("a browser without the token is told how to get in, and a link cannot take a good token away", async () => {
  const { board, page, visit } = await createBoard({});
  await visit("/inbox#token=wrong");
  await shows(page, "Nothing needs you");
  const stranger = await open(board.origin);
  await shows(stranger, "no token for the board");
  await expectAccessible(stranger);
  await stranger.goto(board.url);
  await shows(stranger, "Give an agent its first task");
});

test("a first visit asks for nothing until it has its token", async () => {
  const { board, page } = await createBoard({});
  await page.evaluate(() => localStorage.clear());
  await page.goto("about:blank");
  const sent = new Set();
  await page.route("**/api/**", async (route) => {
    sent.add(route.request().headers().authorization);
    if (route.request().url().endsWith("/token")) await page.getByRole("navigation", { name: "Main" }).waitFor();
    await route.continue();
  });
  await page.goto(board.url);
  await shows(page, "Give an agent its first task");
  await page.unrouteAll({ behavior: "wait" });
  expect([...sent]).toEqual([`Bearer ${board.token}`]);
});

test("words that were meant for a question that has gone decide nothing else", async () => {
  const { world, page, visit } = await createBoard({
    turn: async (agent, prompt) => {
      if (prompt === "command") await agent.ask({ kind: "execute", rawInput: { command: "echo unseen" } });
      else await agent.request("elicitation/create", { message: "Why?", requestedSchema: { properties: { why: {} } } });
    },
  });
  const { id } = await world.detach();
  await world.pendingRequest();
  const other = await world.json("run", "command", "--detach");
  await visit("/inbox");
  await page.getByRole("link", { name: "Approval" }).waitFor();
  await page.getByLabel("why").pressSequentially("bec");
  await world.belay("stop", id);
  await shows(page, "That no longer waits for you");
  await page.keyboard.type("ause a rat");
  await button(page, "Next").click();
  await enabled(page, "Approve");
  expect(await world.json("inbox")).toMatchObject([{ taskId: other.id }]);
});

test("four windows on a task all stay current, also once the one that followed the board is closed", async () => {
  const { world, board, page } = await createBoard({ turn: (agent) => agent.ask({ kind: "execute" }).then(() => {}) });
  const { id } = await world.detach();
  const pages = [page, ...(await Promise.all([1, 2, 3].map(() => page.context().newPage())))];
  for (const each of pages) {
    await each.goto(`${board.origin}/tasks/${id}`);
    await enabled(each, "Approve");
  }
  await button(page, "Approve").click();
  for (const each of pages) await button(each, "Stop").waitFor({ state: "detached" });
  await pages.pop().close();
  await world.json("send", id, "again", "--detach");
  for (const each of pages) await enabled(each, "Approve");
});

test("the diff shows odd changes, acts on the file in sight, and keeps a comment on the line that it was begun on", async () => {
  const numbered = (word: string) => Array.from({ length: 80 }, (_, n) => `${word} ${n + 1}\n`).join("");
  const files = { "a.txt": numbered("old"), link: "text\n", "run.sh": "true\n", "z.txt": numbered("old") };
  const { world, board, page, visit } = await createBoard({}, { files });
  const { id, worktree } = (await world.run()).json;
  writeFiles(worktree, { "a.txt": numbered("first"), "z.txt": numbered("last") });
  chmodSync(join(worktree, "run.sh"), 0o755);
  rmSync(join(worktree, "link"));
  symlinkSync("a.txt", join(worktree, "link"));

  await visit(`/tasks/${id}/changes?file=link`);
  await shows(page, "Was a plain file, and is a link");
  await shows(page, "Was a plain file, and is executable");
  await page.locator(".diff").evaluate((diff) => diff.scrollBy(0, 1500));
  await page.locator("[aria-current=true]", { hasText: "z.txt" }).waitFor();
  await page.keyboard.press("v");
  const viewed = async () =>
    (await board.get(`/tasks/${id}/diff`)).files.flatMap((file) => (file.viewed ? file.path : []));
  expect(await until(async () => (await viewed())[0])).toBe("z.txt");

  await visit(`/tasks/${id}/changes?file=a.txt&line=2`);
  await page.locator("[data-selected-line]").first().waitFor();
  await page.keyboard.press("m");
  await page.getByLabel("Comment on line 2").fill("About the second.");
  await page.getByRole("link", { name: "Evidence" }).click();
  writeFiles(worktree, { "a.txt": `inserted\n${numbered("first")}` });
  await page.getByRole("link", { name: /^Changes \+162/ }).click();
  await shows(page, "On a.txt:2 first 2");
  await button(page, "Save").click();
  await shows(page, "Not sent yet");
  expect(await board.get(`/tasks/${id}/comments`)).toMatchObject([{ excerpt: "first 2", text: "About the second." }]);
});
