// Installs the real agents that the full suite drives, a Node that is new enough to run them, and Temporal.
// With --newest, it also installs whatever release of each agent is newest, beside the pinned ones.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliDecompressSync } from "node:zlib";
import which from "which";

const agents = fileURLToPath(new URL("../test/agents", import.meta.url));
const nodePrefix = join(agents, ".node");
const node = join(nodePrefix, "bin", "node");

provideNode();
provideTemporal();
installPackages();
if (process.argv.includes("--newest")) installNewest();

function provideNode() {
  if (isNewEnough(node)) return;
  rmSync(nodePrefix, { recursive: true, force: true });
  if (isNewEnough(process.execPath)) {
    mkdirSync(dirname(node), { recursive: true });
    symlinkSync(process.execPath, node);
    return;
  }
  if (spawnSync("micromamba", ["--version"]).error) {
    fail(
      `The agents need Node 22.13 or later, and this is ${process.version}.`,
      "run this again with a newer Node, or put micromamba on PATH so that it can fetch one.",
    );
  }
  run("micromamba", ["create", "-y", "-q", "-p", nodePrefix, "-c", "conda-forge", "nodejs=24"]);
}

function provideTemporal() {
  const prefix = join(agents, ".temporal");
  const link = join(prefix, "bin", "temporal");
  if (existsSync(link)) return;
  rmSync(prefix, { recursive: true, force: true });
  const installed = which.sync("temporal", { nothrow: true });
  if (installed) {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(installed, link);
    return;
  }
  if (spawnSync("micromamba", ["--version"]).error)
    fail("The cluster's tests need Temporal's CLI.", "put `temporal` on PATH, or micromamba so that it can fetch it.");
  run("micromamba", ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "temporalio-cli"]);
}

/** Claude and acpx need Node 22.13, which is more than Belay does. */
function isNewEnough(executable) {
  const { stdout } = spawnSync(executable, ["-p", "process.versions.node"], { encoding: "utf8" });
  const [major, minor] = (stdout ?? "").split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 13);
}

function installPackages() {
  const lock = readFileSync(join(agents, "package-lock.json"));
  const digest = createHash("sha256").update(lock).digest("hex");
  // Inside node_modules and written last, so that a deleted or interrupted install is done again.
  const stamp = join(agents, "node_modules", ".lock-digest");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  // The lock file lacks some binaries for other platforms, for which `npm ci` would refuse it.
  run("npm", ["install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"]);
  linkBinaries(agents);
  writeFileSync(stamp, digest);
}

function installNewest() {
  const folder = join(agents, ".newest");
  const pinned = JSON.parse(readFileSync(join(agents, "package.json"), "utf8"));
  const newest = Object.keys(pinned.dependencies).map((name) => `${name}@latest`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...pinned, dependencies: {} }));
  run("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...newest]);
  linkBinaries(folder);
  run("npm", ["ls", "--prefix", folder]);
}

/** Does what two install scripts would, without letting them write to the user's home. */
function linkBinaries(folder) {
  const modules = join(folder, "node_modules");
  const platform = `${process.platform}-${process.arch}`;
  const [grok, opencode] = ["grok", "opencode"].map((name) => join(modules, ".bin", name));
  for (const stub of [grok, opencode]) rmSync(stub);
  const packed = readFileSync(join(modules, "@xai-official", `grok-${platform}`, "bin", "grok.br"));
  writeFileSync(grok, brotliDecompressSync(packed), { mode: 0o755 });
  symlinkSync(join(modules, `opencode-${platform}`, "bin", "opencode"), opencode);
}

function run(command, args) {
  // The agents' Node comes first, because npm checks `engines` against the Node that runs it.
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
  const { status, error } = spawnSync(command, args, { cwd: agents, env, stdio: "inherit" });
  if (status === 0) return;
  fail(
    `\`${command} ${args.join(" ")}\` failed.`,
    error?.message ?? "fix what it reported above, then run this again.",
  );
}

function fail(message, hint) {
  console.error(`error: ${message}\n  hint: ${hint}`);
  process.exit(1);
}
