// Compares `belay run` with `acpx exec` and a bare client, on one scripted agent. See docs/performance.md.
import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const ROUNDS = 7;
/** Belay's wall time as a share of acpx's, by the number of chunks. */
const TARGETS = new Map([
  [1, 0.5],
  [100_000, 0.33],
]);

const SANDBOX_TARGET_MS = 150;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const agent = here("agent.mjs");
// acpx needs a newer Node than Belay does. The agent always runs on this one.
const acpxNode = here("../test/agents/.node/bin/node");
const scratch = mkdtempSync(join(tmpdir(), "belay-bench-"));
const [repository, home, outputFile, memoryFile] = ["repository", "belay", "output", "memory"].map((name) =>
  join(scratch, name),
);
const env = {
  PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
  HOME: scratch,
  BELAY_HOME: home,
  NODE_OPTIONS: `--require "${here("peak-memory.cjs")}"`,
  PEAK_MEMORY_FILE: memoryFile,
};

const belay = (chunks, sandbox) => [
  ...[process.execPath, here("../dist/cli.js"), "run", "hi"],
  ...["--runtime", `chunks-${chunks}`, "--sandbox", sandbox],
];
const clients = {
  bare: (chunks) => [process.execPath, here("bare-client.mjs"), agent, chunks],
  acpx: (chunks) => [
    acpxNode,
    here("../test/agents/node_modules/acpx/dist/cli.js"),
    "--agent",
    `"${process.execPath}" "${agent}" ${chunks}`,
    "--approve-all",
    "--format",
    "text",
    "exec",
    "hi",
  ],
  belay: (chunks) => belay(chunks, "required"),
  unconfined: (chunks) => belay(chunks, "off"),
};

function prepare() {
  for (const folder of [repository, home]) mkdirSync(folder);
  for (let n = 0; n < 20; n++) writeFileSync(join(repository, `file-${n}.txt`), `${n}\n`);
  for (const args of [
    ["init"],
    ["add", "."],
    ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-m", "Start"],
  ]) {
    execFileSync("git", args, { cwd: repository, env, stdio: "ignore" });
  }
  const runtimes = [...TARGETS.keys()].map((chunks) => [
    `chunks-${chunks}`,
    { adapter: "acp-stdio", command: process.execPath, args: [agent, chunks] },
  ]);
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ runtimes: Object.fromEntries(runtimes) }));
}

async function measure(client, chunks) {
  const [command, ...args] = clients[client](String(chunks));
  writeFileSync(memoryFile, "");
  const output = openSync(outputFile, "w");
  const began = performance.now();
  const { status, stderr } = spawnSync(command, args, { cwd: repository, env, stdio: ["ignore", output, "pipe"] });
  const seconds = (performance.now() - began) / 1000;
  closeSync(output);
  const printed = readFileSync(outputFile, "utf8").match(/^chunk \d+$/gm)?.length;
  if (status !== 0 || printed !== chunks)
    throw new Error(`${client} exited with ${status} after ${printed} chunks: ${stderr}`);

  // The supervisor reports as it exits, which is just after the CLI has its result.
  while (args.includes("--sandbox") && !readFileSync(memoryFile, "utf8").includes("supervisor")) await sleep(10);
  const peaks = readFileSync(memoryFile, "utf8")
    .trim()
    .split("\n")
    .filter((line) => !line.endsWith(agent));
  return { seconds, megabytes: Math.max(...peaks.map((line) => Number.parseInt(line, 10))) / 1024 };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function compare(chunks, target) {
  const samples = { bare: [], acpx: [], belay: [], unconfined: [] };
  // The clients take turns, so that a slow spell hits them alike. The first round only warms the caches.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const client of Object.keys(samples)) samples[client].push(await measure(client, chunks));
  }
  const of = (client, quantity) => median(samples[client].slice(1).map((sample) => sample[quantity]));
  console.log(`\n${chunks} chunk(s), median of ${ROUNDS}`);
  for (const client of Object.keys(samples)) {
    console.log(
      `  ${client.padEnd(10)} ${of(client, "seconds").toFixed(2)} s  ${of(client, "megabytes").toFixed(0).padStart(4)} MB in its largest process`,
    );
  }
  const figures = [
    ["time against acpx", of("belay", "seconds") / of("acpx", "seconds"), target],
    ["memory against acpx", of("belay", "megabytes") / of("acpx", "megabytes"), 1],
    [
      "milliseconds that the sandbox adds",
      (of("belay", "seconds") - of("unconfined", "seconds")) * 1000,
      SANDBOX_TARGET_MS,
    ],
  ];
  for (const [name, figure, most] of figures)
    console.log(
      `  ${name}: ${figure.toFixed(figure < 10 ? 2 : 0)} (target ${most}: ${figure <= most ? "met" : "MISSED"})`,
    );
  console.log(`  time against the bare client: ${(of("belay", "seconds") / of("bare", "seconds")).toFixed(1)}`);
  return figures.every(([, figure, most]) => figure <= most);
}

try {
  prepare();
  console.log(
    `${cpus().length} × ${cpus()[0].model}; Node ${process.version}, and ${execFileSync(acpxNode, ["--version"]).toString().trim()} for acpx`,
  );
  for (const [chunks, target] of TARGETS) if (!(await compare(chunks, target))) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
await import("./snapshot.mjs");
await import("./board.mjs");
