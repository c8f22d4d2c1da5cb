// Fails if a folder imports from a layer above it or beside it, or names a vendor.
// docs/architecture.md explains the layers.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const LAYERS = [
  ["model"],
  ["process"],
  ["secrets"],
  ["git", "config"],
  ["environment"],
  ["store", "runtimes", "sandbox"],
  ["layers"],
  ["approvals", "evidence", "tools"],
  ["runs"],
  ["tasks"],
  ["workflows"],
  ["library", "fleet"],
  ["index.ts", "supervisor.ts", "worker", "server", "demo"],
  ["cli", "loader.ts"],
];

const partOf = (path) => path.split("/")[0];
const layerOf = (part) => LAYERS.findIndex((layer) => layer.includes(part));

const sources = readdirSync("src", { recursive: true }).filter((path) => /(?<!\.test)\.ts$/.test(path));
const faults = sources.flatMap((path) => {
  const part = partOf(path);
  if (layerOf(part) < 0) return `src/${part} belongs to no layer`;
  const specifiers = readFileSync(join("src", path), "utf8").match(/(?<=(from |import\()")\.[^"]+\.ts(?=")/g) ?? [];
  return specifiers
    .map((specifier) => partOf(join(dirname(path), specifier)))
    .filter((target) => target !== part && layerOf(target) >= layerOf(part))
    .map((target) => `src/${path} may not import from src/${target}`);
});

// The pages know the server by its types alone, and share only the model's code.
const pages = readdirSync("web", { recursive: true }).filter((path) => /(?<!\.test)\.tsx?$/.test(path));
for (const path of pages) {
  const imports = readFileSync(join("web", path), "utf8").matchAll(/^import (type )?[^;]*"[./]+\/src\/([^/"]+)/gm);
  for (const [, typeOnly, part] of imports)
    if (part !== "model" && !(part === "server" && typeOnly))
      faults.push(`web/${path} may not import from src/${part}`);
}

// A vendor's ways belong in its profile or adapter.
const VENDOR = /codex|opencode|claude|anthropic|grok|gemini|cursor-agent/i;
const neutral = sources.filter((source) => partOf(source) !== "runtimes").map((source) => `src/${source}`);
for (const path of [...neutral, ...pages.map((page) => `web/${page}`)]) {
  const [name] = VENDOR.exec(readFileSync(path, "utf8")) ?? [];
  if (name) faults.push(`${path} names the vendor "${name}"`);
}

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
