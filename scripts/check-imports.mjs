// Fails if a folder imports from a layer above it or beside it, if imports form a circle, or if the core names a
// vendor, a command or a flag.
// docs/architecture.md explains the layers.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const LAYERS = [
  ["model", "forges/names.ts"],
  ["process"],
  ["secrets"],
  ["diagnostics"],
  ["git", "config"],
  ["environment"],
  ["store", "runtimes", "sandbox"],
  ["layers", "forges"],
  ["approvals", "evidence", "tools"],
  ["runs"],
  ["tasks"],
  ["workflows"],
  ["scheduler"],
  ["operations", "cluster"],
  ["index.ts", "supervisor.ts", "notifier.ts", "watcher.ts", "worker", "server", "mcp", "acp", "demo"],
  ["cli", "loader.ts"],
];

const partOf = (path) => (LAYERS.flat().includes(path) ? path : path.split("/")[0]);
const layerOf = (part) => LAYERS.findIndex((layer) => layer.includes(part));

const sources = readdirSync("src", { recursive: true }).filter((path) => /(?<!\.test)\.ts$/.test(path));
const importsOf = (path) =>
  (readFileSync(join("src", path), "utf8").match(/(?<=(from |import\()")\.[^"]+\.ts(?=")/g) ?? []).map((specifier) =>
    join(dirname(path), specifier),
  );
const faults = sources.flatMap((path) => {
  const part = partOf(path);
  if (layerOf(part) < 0) return `src/${part} belongs to no layer`;
  return importsOf(path)
    .map(partOf)
    .filter((target) => target !== part && layerOf(target) >= layerOf(part))
    .map((target) => `src/${path} may not import from src/${target}`);
});

const visited = new Set();
function findCircles(path, trail = []) {
  if (trail.includes(path)) faults.push(`a circle: ${[...trail.slice(trail.indexOf(path)), path].join(" -> ")}`);
  if (visited.has(path)) return;
  visited.add(path);
  for (const next of importsOf(path)) findCircles(next, [...trail, path]);
}
for (const path of sources) findCircles(path);

// The pages know the server by its types alone, and share only the model's code.
const pages = readdirSync("web", { recursive: true }).filter((path) => /(?<!\.test)\.tsx?$/.test(path));
for (const path of pages) {
  const imports = readFileSync(join("web", path), "utf8").matchAll(/^import (type )?[^;]*"[./]+\/src\/([^/"]+)/gm);
  for (const [, typeOnly, part] of imports)
    if (part !== "model" && !(part === "server" && typeOnly))
      faults.push(`web/${path} may not import from src/${part}`);
}

// A vendor's ways belong in its profile or adapter.
const VENDOR = /codex|opencode|claude|anthropic|grok|gemini|copilot|qwen|cursor-agent/i;
const neutral = sources.filter((source) => partOf(source) !== "runtimes").map((source) => `src/${source}`);
for (const path of [...neutral, ...pages.map((page) => `web/${page}`)]) {
  const [name] = VENDOR.exec(readFileSync(path, "utf8")) ?? [];
  if (name) faults.push(`${path} names the vendor "${name}"`);
}

// So do a forge's, in its own folder. The layers below it know some as hosts, files or shapes of tokens.
const FORGE = /github|gitlab|gitea|forgejo|\bglab\b|`gh\b/i;
const aboveForges = sources.filter((source) => layerOf(partOf(source)) >= layerOf("runs"));
for (const path of [...aboveForges.map((source) => `src/${source}`), ...pages.map((page) => `web/${page}`)]) {
  const [name] = FORGE.exec(readFileSync(path, "utf8")) ?? [];
  if (name) faults.push(`${path} names the forge "${name}"`);
}

// A problem names its next step as data. These few commands exist only in a terminal, so every front end names them.
const COMMAND =
  /`belay (?!board|worker\b|doctor|init|demo)[a-z]+|\b(pass|give|with|without|leave|another|use) \\?`?--[a-z]+/;
for (const path of sources.filter((source) => !["cli", "demo"].includes(partOf(source)))) {
  const [name] = COMMAND.exec(readFileSync(join("src", path), "utf8").replace(/^\s*(\/\/|\/?\*).*/gm, "")) ?? [];
  if (name) faults.push(`src/${path} names a command or a flag: ${name}`);
}

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
