// Times the board in Chromium, large against small. See docs/performance.md.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";
import { launchChromium } from "../scripts/chromium.mjs";

const [ROUNDS, TARGET, CHUNKS, FEW_CHUNKS, TASKS, FEW_TASKS, FILES] = [9, 1.5, 200_000, 20, 1000, 12, 300];
/** Two frames at 60 Hz, for 95 of 100. */
const FRAME_TARGET_MS = 34;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cli = here("../dist/cli.js");
const scratch = mkdtempSync(join(tmpdir(), "belay-bench-"));
const repository = join(scratch, "repository");
const envOf = (home) => ({
  PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
  HOME: scratch,
  BELAY_HOME: join(scratch, home),
});
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const boards = [];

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

function run(home, chunks) {
  const runtimes = Object.fromEntries(
    [FEW_CHUNKS, CHUNKS].map((count) => [
      `chunks-${count}`,
      { adapter: "acp-stdio", command: process.execPath, args: [here("agent.mjs"), count] },
    ]),
  );
  mkdirSync(join(scratch, home), { recursive: true });
  writeFileSync(join(scratch, home, "config.yaml"), JSON.stringify({ runtimes, sandbox: { mode: "off" } }));
  const args = [cli, "run", "A task for the benchmark", "--json", "--runtime", `chunks-${chunks}`, "--check", "true"];
  return JSON.parse(
    execFileSync(process.execPath, args, { cwd: repository, env: envOf(home), maxBuffer: 2 ** 28, stdio: "pipe" }),
  );
}

/** Adds copies of one row, with some columns replaced by SQL in which `n` counts the copies. */
function copyRow(home, table, where, copies, replaced) {
  const db = new Sqlite(join(scratch, home, "store.db"));
  const columns = db.pragma(`table_info(${table})`).flatMap(({ name }) => (name === "position" ? [] : name));
  db.exec(`WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${copies})
    INSERT INTO ${table} (${columns}) SELECT ${columns.map((name) => replaced[name] ?? name)}
    FROM copies, (SELECT * FROM ${table} WHERE ${where} LIMIT 1)`);
  db.close();
}

/** Real tasks would take minutes to make, so all but the first are copies, which share its worktree. */
function fillBoard(home, tasks) {
  const { worktree } = run(home, FEW_CHUNKS);
  writeFileSync(join(worktree, "new.txt"), "new\n");
  copyRow(home, "tasks", "true", tasks - 1, { id: "printf('t%05d', n)" });
  copyRow(home, "runs", "true", tasks - 1, { id: "printf('r%05d', n)", taskId: "printf('t%05d', n)" });
}

async function serve(home) {
  const began = performance.now();
  const board = spawn(process.execPath, [cli, "board", "--no-open", "--port", "0"], {
    cwd: repository,
    env: envOf(home),
  });
  boards.push(board);
  const [url] = await once(createInterface(board.stdout), "line");
  return { at: (path) => url.replace("/#", `${path}#`), startMs: performance.now() - began };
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

async function compare(browser, name, small, large) {
  const samples = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, view] of [small, large].entries()) {
      const { page, ms } = await open(browser, ...view);
      samples[side].push(ms);
      await page.close();
    }
  }
  const [few, many] = samples.map(median);
  report(`${name}: ${many.toFixed(0)} ms against ${few.toFixed(0)} ms, ratio`, many / few, TARGET);
}

function report(name, figure, most) {
  console.log(`  ${name} ${figure.toFixed(2)} (target ${most}: ${figure <= most ? "met" : "MISSED"})`);
  if (figure > most) process.exitCode = 1;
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
  report(
    `a diff of ${FILES} files ${others}, 95th percentile`,
    frames[Math.floor(frames.length * 0.95)],
    FRAME_TARGET_MS,
  );
}

const browser = await launchChromium();
try {
  writeSources(repository, false);
  for (const args of [
    ["init"],
    ["add", "."],
    ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-m", "Start"],
  ])
    execFileSync("git", args, { cwd: repository, env: envOf(""), stdio: "ignore" });
  const [short, long, unmerged, wide] = [FEW_CHUNKS, CHUNKS, FEW_CHUNKS, FEW_CHUNKS].map((chunks) =>
    run("tasks", chunks),
  );
  // An agent that streams slowly leaves an event for each chunk.
  copyRow("tasks", "events", `taskId = '${unmerged.id}' AND kind = 'message.delta'`, CHUNKS, {
    sequence: "1000 + n",
    body: `json_object('payload', json_object('text', 'chunk ' || (n - 1) || char(10)))`,
  });
  writeSources(wide.worktree, true);
  fillBoard("small", FEW_TASKS);
  fillBoard("large", TASKS);
  const [tasks, small, large] = [await serve("tasks"), await serve("small"), await serve("large")];

  console.log(`\nThe board in Chromium ${browser.version()}, median of ${ROUNDS}`);
  const transcript = ({ id }, chunks) => [tasks.at(`/tasks/${id}`), ".markdown", `chunk ${chunks - 1}`];
  await compare(browser, `${CHUNKS} chunks`, transcript(short, FEW_CHUNKS), transcript(long, CHUNKS));
  await compare(
    browser,
    `${CHUNKS} chunks, each an event`,
    transcript(short, FEW_CHUNKS),
    transcript(unmerged, CHUNKS),
  );
  await scrollDiff(browser, tasks.at(`/tasks/${wide.id}/changes`));
  await compare(browser, `${TASKS} tasks`, ...[small, large].map(({ at }) => [at("/"), ".card", "Checks stale"]));
  console.log(
    `  the server starts in ${large.startMs.toFixed(0)} ms with ${TASKS} tasks, and ${small.startMs.toFixed(0)} ms with ${FEW_TASKS}`,
  );
} finally {
  await browser.close();
  await Promise.all(boards.map((board) => board.kill() && once(board, "exit")));
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
