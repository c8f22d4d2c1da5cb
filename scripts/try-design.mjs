// Runs the nine Design scenarios with your own account, which they cost. Its arguments go to `belay design`, as in:
//   npm run test:design -- --runtime claude --approvals all
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { runScenarios } from "./design-scenarios.mjs";

const cli = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
const belay = (...args) =>
  new Promise((resolve) => {
    // Standard error says how to decide a request, should the agent make one.
    execFile(process.execPath, [cli, ...args, "--json"], { maxBuffer: 2 ** 28 }, (_, stdout) =>
      resolve(stdout),
    ).stderr.pipe(process.stderr, { end: false });
  });
const json = async (...args) => JSON.parse(await belay(...args));
const events = async (id) =>
  (await belay("logs", id))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

let design;
for await (const { id, name, fault } of runScenarios({ json, events }, process.argv.slice(2))) {
  design = id;
  console.log(`${fault ? "✗" : "✓"} ${name}${fault ? `: ${fault}` : ""}`);
  if (fault) process.exitCode = 1;
}
console.log(`\`belay designs ${design}\` shows the result, and \`belay rm ${design}\` removes it.`);
