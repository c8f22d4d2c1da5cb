// Makes the README's recording and screenshot from real runs of the built CLI on the demo's scripted agent.
// It needs Linux, a working sandbox, `script` from util-linux and `chromium`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { COLUMNS, drawRecording, linesLeftBy } from "./terminal-svg.mjs";

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

// Node's own reporters print stacks, which are long and hold this machine's paths.
const REPORTER = `export default async function* (events) {
  for await (const { type, data } of events) if (type === "test:fail") yield \`failed: \${data.name}\\n\`;
}
`;

const scratch = mkdtempSync(join(tmpdir(), "belay-pictures-"));
const bin = join(scratch, "bin");
const env = {
  PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`,
  HOME: join(scratch, "user"),
  TMPDIR: scratch,
  TERM: "xterm-256color",
};

/** The demo's repository with its first fix merged, so that the test which fails next is the agent's own. */
function prepareDemo() {
  const { id } = JSON.parse(execFileSync("belay", ["demo", "--json"], { env, stdio: "pipe" }));
  const demo = readdirSync(scratch).find((name) => name.startsWith("belay-demo-"));
  const cwd = join(scratch, demo, "calendar");
  const place = { cwd, env: { ...env, BELAY_HOME: join(scratch, demo, "home") } };
  const run = (program, ...args) => execFileSync(program, args, { ...place, stdio: "pipe" });
  run("belay", "merge", id);
  writeFileSync(join(cwd, "brief.mjs"), REPORTER);
  writeFileSync(join(cwd, ".belay/config.yaml"), "checks:\n  test: node --test --test-reporter=./brief.mjs\n");
  run("git", "add", ".");
  run("git", "commit", "--message", "Report failed tests briefly");
  return place;
}

/** Runs a command on a terminal, and returns the lines that it left there. */
async function record(command, place) {
  const onTerminal = ["--quiet", "--return", "--command", `stty cols ${COLUMNS} rows 50; ${command}`, "/dev/null"];
  const child = spawn("script", onTerminal, { ...place, stdio: ["pipe", "pipe", "inherit"] });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`${command} exited with ${code}:\n${output}`);
  return { command, lines: linesLeftBy(output) };
}

try {
  for (const folder of [bin, env.HOME]) mkdirSync(folder);
  symlinkSync(inProject("dist/cli.cjs"), join(bin, "belay"));
  const place = prepareDemo();
  const run = await record('belay run "Name the months" --fix 1', place);
  const [, id] = /belay merge (\w+)/.exec(stripVTControlCharacters(run.lines.join("\n")));
  const merge = await record(`belay merge ${id}`, place);
  const recording = drawRecording([run, merge]);
  if (recording.includes(scratch)) throw new Error("The recording shows a path of this machine");
  writeFileSync(inProject("docs/recording.svg"), recording);

  const board = [inProject("scripts/try-board.mjs"), "belay", inProject("docs/board.png")];
  execFileSync(process.execPath, board, { env, stdio: "inherit" });
} finally {
  // An overlay leaves a folder that its owner may not enter.
  execFileSync("chmod", ["-R", "u+rwX", scratch]);
  rmSync(scratch, { recursive: true, force: true });
}
