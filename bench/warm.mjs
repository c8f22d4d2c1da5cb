// What a task costs on a large monorepo, against `git worktree add` and an install with a warm store.
import { execFile } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { here, median, report, timed, timeToPrompt, withMachines } from "./rig.mjs";

const PACKAGES = 1200;
const FILES = 20;
const WORKSPACES = 12;
const ROUNDS = 7;
const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`;

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

async function startRegistry(folder) {
  const code = () => `module.exports = "${randomBytes(3000).toString("base64")}";\n`;
  for (let n = 0; n < PACKAGES; n++) {
    const sources = Array.from({ length: FILES }, (_, file) => [`lib/${file}.js`, code()]);
    const manifest = JSON.stringify({ name: `part-${n}`, version: "1.0.0", main: "lib/0.js" });
    write(join(folder, `part-${n}`, "package"), { "package.json": manifest, ...Object.fromEntries(sources) });
  }
  await promisify(execFile)("sh", ["-c", "for name in part-*; do tar -C $name -czf $name.tgz package; done"], {
    cwd: folder,
  });
  const registry = { bytes: 0 };
  registry.server = createServer(({ url }, response) => {
    const [, name, archive] = /^\/(part-\d+)(\.tgz)?$/.exec(url) ?? [];
    if (!name) return void response.writeHead(404).end();
    const tarball = readFileSync(join(folder, `${name}.tgz`));
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const versions = {
      "1.0.0": { name, version: "1.0.0", dist: { tarball: `${registry.url}${name}.tgz`, integrity } },
    };
    const time = { "1.0.0": "2020-01-01T00:00:00Z" };
    const body = archive ? tarball : JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions, time });
    registry.bytes += body.length;
    response.end(body);
  });
  await once(registry.server.listen(0, "127.0.0.1"), "listening");
  registry.url = `http://127.0.0.1:${registry.server.address().port}/`;
  return registry;
}

function monorepo() {
  const workspaces = Array.from({ length: WORKSPACES }, (_, workspace) => {
    const names = Array.from({ length: PACKAGES / WORKSPACES }, (_, n) => `part-${n * WORKSPACES + workspace}`);
    const dependencies = Object.fromEntries(names.map((name) => [name, "1.0.0"]));
    return [`packages/app-${workspace}/package.json`, JSON.stringify({ name: `app-${workspace}`, dependencies })];
  });
  return {
    "package.json": '{ "private": true }',
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    ".gitignore": "node_modules\n",
    ".belay/config.yaml": "setup: pnpm install --frozen-lockfile\n",
    ...Object.fromEntries(workspaces),
  };
}

await withMachines(async (createMachine, root) => {
  const registry = await startRegistry(join(root, "registry"));
  const agent = { adapter: "acp-stdio", command: process.execPath, args: [here("agent.mjs")] };
  console.log(`\nA pnpm monorepo with ${PACKAGES} packages of ${FILES} files, median of ${ROUNDS} with overlays`);
  for (const overlays of [true, false]) {
    const { cwd, env } = createMachine(overlays ? "overlays" : "copies", {
      defaultRuntime: "bench",
      runtimes: { bench: agent },
    });
    const refusal = 'case " $* " in *" --overlay"*) exit 1 ;; esac; exec /usr/bin/bwrap "$@"';
    write(env.HOME, { ".npmrc": `registry=${registry.url}\n`, "bin/bwrap": `#!/bin/sh\n${refusal}\n` });
    chmodSync(join(env.HOME, "bin/bwrap"), overlays ? 0o644 : 0o755);
    env.PATH = [
      join(env.HOME, "bin"),
      here("../test/agents/.toolchains/node/bin"),
      here("../test/agents/.node/bin"),
      env.PATH,
    ].join(":");
    // Not the rig's own, which would keep the registry from answering.
    const run = async (...command) => (await promisify(execFile)(command[0], command.slice(1), { cwd, env })).stdout;
    const disk = async () => Number.parseInt(await run("du", "-sk", env.HOME), 10) * 1024;
    const cost = async (step) => {
      const [diskBefore, bytesBefore] = [await disk(), registry.bytes];
      const ms = await step();
      return { ms, disk: (await disk()) - diskBefore, downloaded: registry.bytes - bytesBefore };
    };
    const task = () => timeToPrompt(run);
    const plain = (n) =>
      timed(() =>
        run("sh", "-c", `git worktree add ../plain-${n} && cd ../plain-${n} && pnpm install --frozen-lockfile`),
      );

    write(cwd, monorepo());
    await run("sh", "-c", "pnpm install && git add . && git commit -m Packages");
    const first = await cost(task);
    const samples = { plain: [], later: [] };
    for (let n = 0; n < (overlays ? ROUNDS : 1); n++) {
      samples.plain.push(await cost(() => plain(n)));
      samples.later.push(await cost(task));
    }
    const [theirs, later] = [samples.plain, samples.later].map((all) =>
      Object.fromEntries(Object.keys(first).map((key) => [key, median(all.map((one) => one[key]))])),
    );
    console.log(overlays ? " With overlays" : " Without");
    for (const [name, { ms, disk, downloaded }] of Object.entries({
      "worktree and install": theirs,
      "first task": first,
      "later task": later,
    }))
      console.log(`  ${name}: ${(ms / 1000).toFixed(1)} s, ${megabytes(disk)} of disk, ${downloaded} bytes downloaded`);
    report("bytes that a later task downloads", later.downloaded, 0);
    if (!overlays) continue;
    report("its disk against a worktree and install", later.disk / theirs.disk, 2);
    report("its time to the prompt against those", later.ms / theirs.ms, 0.5);
  }
  registry.server.close().closeAllConnections();
});
