// Times the board in Chromium, large against small.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchChromium } from "../scripts/chromium.mjs";
import { alternate, benchAgent, copyRows, copyTask, median, percentile, report, withMachines } from "./rig.mjs";

const [ROUNDS, TARGET, CHUNKS, FEW_CHUNKS, TASKS, FEW_TASKS, FILES] = [9, 1.5, 200_000, 20, 1000, 12, 300];
/** Two frames at 60 Hz, for 95 of 100. */
const FRAME_TARGET_MS = 34;

const source = (n, edited) =>
  Array.from(
    { length: 200 },
    (_, line) =>
      `export const value${line} = compute("${n}", ${edited && line % 40 < 6 ? "-" : ""}${line}); // line ${line}\n`,
  ).join("");

function writeSources(root, edited) {
  for (let n = 0; n < FILES; n++) {
    mkdirSync(join(root, `part-${n % 12}`), { recursive: true });
    writeFileSync(join(root, `part-${n % 12}`, `file-${n}.ts`), source(n, edited));
  }
}

const run = (machine, chunks) => machine.json("run", `chunks ${chunks}`, "--check", "true");

async function serve(machine) {
  const { url } = await machine.startBoard();
  return (path) => url.replace("/#", `${path}#`);
}

function serveTasks(machine, count) {
  const task = run(machine, FEW_CHUNKS);
  writeFileSync(join(task.worktree, "new.txt"), "new\n");
  copyTask(machine, task, count - 1);
  return serve(machine);
}

/** From the start of navigation, with nothing cached, to the frame in which `text` is inside `selector`. */
async function open(browser, url, selector, text) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
  await page.goto(url, { waitUntil: "commit" });
  const shown = await page.waitForFunction(
    ([selector, text]) =>
      [...document.querySelectorAll(selector)].some((node) => node.textContent.includes(text)) && performance.now(),
    [selector, text],
  );
  return { page, ms: await shown.jsonValue() };
}

async function compare(browser, name, ...views) {
  const time = (view) => async () => {
    const { page, ms } = await open(browser, ...view);
    await page.close();
    return ms;
  };
  const [few, many] = (await alternate(ROUNDS, views.map(time))).map(median);
  report(`${name}: ${many.toFixed(0)} ms against ${few.toFixed(0)} ms, ratio`, many / few, TARGET);
}

async function scrollDiff(browser, url) {
  const { page, ms } = await open(browser, url, ".file-tree", "file-0.ts");
  await page.locator("[style*='--diffs-token']").first().waitFor();
  const { frames, reached } = await page.locator(".diff").evaluate(async (diff) => {
    const times = [];
    while (times.length <= 1200) {
      diff.scrollTop += 50;
      times.push(await new Promise(requestAnimationFrame));
    }
    return {
      frames: times
        .slice(1)
        .map((time, at) => time - times[at])
        .sort((a, b) => a - b),
      reached: diff.scrollTop,
    };
  });
  if (reached < 50_000) throw new Error(`The diff scrolled only ${reached} pixels`);
  const others = `opens in ${ms.toFixed(0)} ms; median frame ${median(frames).toFixed(1)} ms, longest ${frames.at(-1).toFixed(0)} ms`;
  report(`a diff of ${FILES} files ${others}, 95th percentile`, percentile(frames, 0.95), FRAME_TARGET_MS);
}

const browser = await launchChromium();
await withMachines(async (create) => {
  const [machine, small, large] = ["tasks", "small", "large"].map((name) => create(name, benchAgent("off")));
  writeSources(machine.cwd, false);
  for (const args of [
    ["add", "."],
    ["commit", "-m", "Add sources"],
  ])
    execFileSync("git", args, { cwd: machine.cwd, env: machine.env, stdio: "ignore" });
  const [short, long, unmerged, wide] = [FEW_CHUNKS, CHUNKS, 1, FEW_CHUNKS].map((chunks) => run(machine, chunks));
  // An agent that streams slowly leaves an event for each chunk.
  copyRows(machine, "events", `taskId = '${unmerged.id}' AND kind = 'message.delta'`, CHUNKS, {
    sequence: "1000 + n",
    body: `json_object('payload', json_object('text', 'chunk ' || (n - 1) || char(10)))`,
  });
  writeSources(wide.worktree, true);
  const at = await serve(machine);
  const boards = [await serveTasks(small, FEW_TASKS), await serveTasks(large, TASKS)];

  console.log(`
The board in Chromium ${browser.version()}, median of ${ROUNDS}`);
  const transcript = ({ id }, chunks) => [at(`/tasks/${id}`), ".markdown", `chunk ${chunks - 1}`];
  const few = transcript(short, FEW_CHUNKS);
  await compare(browser, `${CHUNKS} chunks`, few, transcript(long, CHUNKS));
  await compare(browser, `${CHUNKS} chunks, each an event`, few, transcript(unmerged, CHUNKS));
  await scrollDiff(browser, at(`/tasks/${wide.id}/changes`));
  await compare(browser, `${TASKS} tasks`, ...boards.map((board) => [board("/"), ".card", "Checks stale"]));
}).finally(() => browser.close());
