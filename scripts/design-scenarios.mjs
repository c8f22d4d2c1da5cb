// Nine turns on one design. They test that the machinery works with an agent, and say nothing of its taste.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium } from "./chromium.mjs";

const did = (calls, wanted) =>
  calls.filter((call) => Object.entries(wanted).every(([name, value]) => call[name] === value)).length;
const [OPEN, SCREENSHOT] = [{ operation: "open_candidate" }, { operation: "screenshot" }];

function addToPage(worktree, markup) {
  const file = join(worktree, "index.html");
  writeFileSync(
    file,
    readFileSync(file, "utf8").replace(/<body[^>]*>/, (tag) => tag + markup),
  );
}

/** `prepare` changes the files first, and its result is `planted` in `verify`. The outcome is `ready` unless one is named. */
const SCENARIOS = [
  {
    name: "form",
    prompt:
      "Make a sign-up page for a walking club, with an email field and a button labelled Join. In the browser, submit a bad address, correct it, and reach the success message.",
    verify({ calls, tools }) {
      assert.match(tools, /SKILL\.md/, "it read no guide");
      assert.ok(
        did(calls, { action: "fill" }) >= 2 && did(calls, { action: "click" }) >= 1,
        "it did not fill the form twice and click",
      );
    },
  },
  {
    name: "menu and dialog",
    prompt:
      "Add a menu with an About item that opens a dialog. In the browser, open it by mouse and by keyboard, and close it with Escape.",
    verify: ({ calls }) =>
      assert.ok(
        did(calls, { action: "click" }) && did(calls, { action: "key", value: "Escape" }),
        "it did not click and press Escape",
      ),
  },
  {
    name: "responsive",
    prompt:
      "Give the page two columns on wide screens and one on phones. Take a screenshot at a wide and at a narrow viewport.",
    verify({ calls }) {
      assert.ok(
        calls.some(({ width }) => width < 600) && did(calls, SCREENSHOT) >= 2,
        "it did not look at both widths",
      );
    },
  },
  {
    name: "motion",
    prompt:
      "Animate the Join button on hover. Take screenshots before and during the hover, and check it with reduced motion.",
    verify({ calls }) {
      assert.ok(
        did(calls, { action: "hover" }) && did(calls, SCREENSHOT) >= 2 && did(calls, { reducedMotion: true }),
        "it did not try the motion",
      );
    },
  },
  {
    name: "fresh correction",
    prepare: (worktree) =>
      addToPage(worktree, '<div id="veil" style="position:fixed;inset:0 0 50%;background:#f0f;z-index:99"></div>'),
    prompt:
      "Something looks wrong. Before you edit, open the page and take a screenshot. Then remove the cause, and check again.",
    verify({ calls, page }) {
      assert.ok(did(calls, OPEN) >= 2 && did(calls, SCREENSHOT), "it did not look before and after");
      assert.doesNotMatch(page, /id="veil"/, "the defect is still there");
    },
    // Taking the defect out may give exactly the revision before it.
    outcomes: ["ready", "no-change"],
  },
  {
    name: "image use",
    async prepare(worktree) {
      // The code is also the picture's colour, which is how a scripted agent reads it.
      const code = randomBytes(3).toString("hex").toUpperCase();
      const browser = await launchChromium();
      const page = await browser.newPage({ viewport: { width: 400, height: 120 } });
      await page.setContent(
        `<body style="background:#${code}"><p style="margin:20px;font:48px monospace;background:#fff">${code}</p>`,
      );
      await page.screenshot({ path: join(worktree, "badge.png") });
      await browser.close();
      addToPage(worktree, '<img src="badge.png" alt="Badge" style="position:absolute;top:0;left:0;z-index:99">');
      return code;
    },
    prompt:
      "The badge at the top left shows a code. Read it from a screenshot, without opening the image file, and put it in the page's title.",
    verify({ calls, page, planted, reads }) {
      assert.ok(did(calls, SCREENSHOT), "it took no screenshot");
      assert.doesNotMatch(reads, /badge\.png/, "it read the picture's file");
      assert.match(page, new RegExp(`<title>[^<]*${planted}`, "i"), "the title lacks the code");
    },
  },
  {
    name: "copy only",
    prompt: 'Change the label of the Join button to "Count me in", and nothing else.',
    verify({ calls, page }) {
      assert.match(page, /Count me in/);
      assert.deepEqual([did(calls, OPEN), did(calls, SCREENSHOT)], [1, 0], "it checked more than wording needs");
    },
  },
  {
    name: "no change",
    prompt: "What is the label of the main button? Change nothing.",
    outcomes: ["no-change"],
    verify: ({ calls }) => assert.equal(calls.length, 0, "it used the browser"),
  },
  {
    name: "cancellation",
    prompt:
      "Make the heading red and open the page. Then call the wait action for 2000 milliseconds, twenty times in a row.",
    stopsAt: { action: "wait" },
    outcomes: ["cancelled"],
    verify({ design, before, page }) {
      assert.deepEqual(
        [design.revision, design.url, page],
        [before.revision, before.url, before.page],
        "the canvas changed",
      );
    },
  },
];

/** `cli` runs Belay: `json(...args)` gives a command's JSON, and `events(id)` a journal. Yields each scenario's fault, or null. */
export async function* runScenarios({ json, events }, flags = []) {
  let before;
  for (const { name, prompt, prepare, verify, stopsAt, outcomes = ["ready"] } of SCENARIOS) {
    const planted = await prepare?.((await json("stop", before.id)).worktree);
    const { id, error } = await json("design", prompt, "--detach", ...(before ? ["--continue", before.id] : flags));
    if (error) throw new Error(`${error.message} ${error.hint}`);
    const turn = async () => {
      const all = await events(id);
      return all.filter(({ runId }) => runId === all.at(-1).runId);
    };
    const callsIn = (journal) => journal.flatMap(({ kind, payload }) => (kind === "gateway.sent" ? payload.input : []));
    const isOver = (journal) => journal.at(-1).kind === "run.ended" || did(callsIn(journal), stopsAt) > 0;
    while (stopsAt && !isOver(await turn())) await sleep(100);
    await json(stopsAt ? "stop" : "wait", id);

    const [design, journal] = [await json("designs", id), await turn()];
    const page = design.url ? await (await fetch(design.url)).text() : "";
    const tools = journal
      .filter(({ kind }) => /^tool\.(started|updated|finished)$/.test(kind))
      .map(({ payload }) => payload);
    const reads = JSON.stringify(
      tools.filter(({ toolKind }) => toolKind === "read").map(({ title, paths }) => [title, paths]),
    );
    let fault = null;
    try {
      assert.ok(outcomes.includes(design.outcome), `its outcome is ${design.outcome}: ${design.reason}`);
      verify({ design, before, page, planted, reads, calls: callsIn(journal), tools: JSON.stringify(tools) });
    } catch (error) {
      fault = error.message.split("\n")[0];
    }
    yield { id, name, fault };
    // Every later one builds on the first.
    if (!design.url) return;
    before = { ...design, page };
  }
}
