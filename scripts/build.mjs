// Bundles the entry points into dist/, because a bundle starts far quicker than node_modules does.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { build } from "esbuild";
import { build as buildPages } from "vite";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** Every run waits for these to start, so they go through the loader. */
const PROGRAMS = {
  cli: "src/cli/main.ts",
  supervisor: "src/supervisor.ts",
  "remote-supervisor": "src/worker/supervisor.ts",
};
/** It is shipped inside the package, because as a dependency its install script would stop pnpm. */
const SQLITE = "node_modules/@photostructure/sqlite";
const common = {
  bundle: true,
  // Names are kept, so that a stack trace can still be read.
  minifyWhitespace: true,
  lineLimit: 200,
  platform: "node",
  target: "node20.19",
  external: [...Object.keys(dependencies), "#sqlite"],
  metafile: true,
  logLevel: "warning",
};
const scripts = { ...common, format: "cjs", outExtension: { ".js": ".cjs" } };

rmSync("dist", { recursive: true, force: true });
const programs = await build({
  ...scripts,
  entryPoints: PROGRAMS,
  outdir: "dist/programs",
  // Each is one function, for the loader to call.
  banner: { js: '(function (module, require, __filename) { "use strict";' },
  footer: { js: "})" },
  define: { "import.meta.url": "__filename" },
  supported: { "dynamic-import": false },
});
const bundles = Object.keys(programs.metafile.outputs)
  .sort()
  .map((path) => readFileSync(path));
const digest = createHash("sha256").update(Buffer.concat(bundles)).digest("hex").slice(0, 12);
const builds = await Promise.all([
  programs,
  build({
    ...scripts,
    stdin: { contents: 'export { DatabaseSync } from "./dist/index.cjs";', resolveDir: SQLITE },
    outfile: "dist/sqlite/index.cjs",
  }),
  build({
    ...scripts,
    entryPoints: [
      ...Object.keys(PROGRAMS).map((out) => ({ in: "src/loader.ts", out })),
      { in: "src/sandbox/inside.ts", out: "inside" },
      { in: "undici", out: "undici" },
    ],
    outdir: "dist",
    define: { DIGEST: JSON.stringify(digest) },
  }),
  build({
    ...common,
    entryPoints: {
      index: "src/index.ts",
      "tool-bridge": "src/tools/bridge.ts",
      "preview-runner": "src/workflows/preview/runner.ts",
      "demo-agent": "src/demo/agent.ts",
      notifier: "src/notifier.ts",
      watcher: "src/watcher.ts",
    },
    outdir: "dist",
    chunkNames: "parts/[name]-[hash]",
    splitting: true,
    format: "esm",
    // Bundled CommonJS libraries load Node's own modules with `require`.
    banner: {
      js: 'import { createRequire as __requireFrom } from "node:module"; const require = __requireFrom(import.meta.url);',
    },
  }),
]);
chmodSync("dist/cli.cjs", 0o755);
// The binding looks for its binaries beside its own folder.
cpSync(`${SQLITE}/prebuilds`, "dist/prebuilds", { recursive: true, filter: (path) => !/win32-\w+$/.test(path) });

// A test runner sets another mode, which would bundle React's slow build.
process.env.NODE_ENV = "production";
await Promise.all([
  build({ entryPoints: ["src/cluster/workflow.ts"], outdir: "dist", format: "esm" }),
  buildPages({ root: "web" }),
  promisify(execFile)(process.execPath, ["scripts/describe-replies.mjs"]),
]);

const bundled = new Set([
  ...builds
    .flatMap(({ metafile }) => Object.keys(metafile.inputs))
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  // Compiled into SQLite's binaries.
  "node_modules/node-addon-api",
]);
const notices = [...bundled].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
});
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices.join(`\n${"-".repeat(80)}\n\n`));
