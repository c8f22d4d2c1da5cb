import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { payloads } from "../support/cli.ts";
import { filesHolding, scratchFolder, writeFiles } from "../support/scratch.ts";
import { claude, codex, grok, opencode } from "./support/agents.ts";
import { certificates } from "./support/certificates.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite, requireRealAgents, whyMissing } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireSandbox();

const PASSWORD = "orchid-9";

const outputOf = async (world, id: string) =>
  payloads(await world.events(id), "check.output")
    .map(({ text }) => text)
    .join("");

/** An npm mirror with two packages, of which `closed` wants the password. */
async function serveMirror(address: string) {
  const server = createServer(({ url = "", headers }, response) => {
    const [, name, file] = url.split("/");
    // npm sends the password of a registry's address only for a package's list of versions.
    if (name === "closed" && !file && headers.authorization !== `Basic ${btoa(`me:${PASSWORD}`)}`)
      return void response.writeHead(401).end("{}");
    const manifest = { name, version: "1.0.0" };
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `http://${host}/${name}/all.tgz` } } };
    if (!file) return void response.end(JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
    const cwd = scratchFolder();
    writeFiles(cwd, {
      "package/package.json": JSON.stringify(manifest),
      "package/index.js": `exports.name = "${name}";`,
    });
    response.end(execFileSync("tar", ["-cz", "package"], { cwd }));
  });
  await once(server.listen(0, address), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `${address}:${(server.address() as AddressInfo).port}`;
  return host;
}

// The first is forwarded into the sandbox. The second goes through its proxy, as any private address does.
it.for(["127.0.0.1", "127.0.0.2"])("installs from a mirror at %s, with its password only in setup", async (address) => {
  const host = await serveMirror(address);
  const install = (name: string) => `npm install --no-save --no-audit --no-update-notifier ${name} >/dev/null 2>&1`;
  const world = createConfinedWorld({
    env: { NPM_CONFIG_REGISTRY: `http://me:${PASSWORD}@${host}/` },
    files: {
      "package.json": "{}",
      ".gitignore": "node_modules\n",
      ".belay/config.yaml": `setup: ${install("closed")} && test -e node_modules/closed/index.js`,
    },
  });
  const task = await world.sh(
    `${install("open")}; node -p 'require("open").name'`,
    ...[
      "--check",
      "npm view open name --no-update-notifier",
      "--check",
      "npm view closed --cache /tmp/new --no-update-notifier",
    ],
    ...["--approvals", "all"],
  );
  expect(task).toMatchObject({
    run: { reply: "open\n", confined: true },
    checks: [{ status: "passed" }, { status: "failed" }],
  });
  expect(task.run.blocked[0].what).toBe("the credentials in NPM_CONFIG_REGISTRY");
  expect(filesHolding(world.home, PASSWORD)).toEqual([]);
});

it("shows the files that variables name, without the credentials in them", async () => {
  const elsewhere = scratchFolder();
  writeFiles(elsewhere, {
    "ca.pem": "authority\n",
    "jdk/release": "jdk\n",
    "pip.conf": `index-url = https://me:${PASSWORD}@pip.test\n`,
    "cargo/config.toml": "offline = true\n",
    "cargo/credentials.toml": `token = "${PASSWORD}"\n`,
  });
  const env = {
    REQUESTS_CA_BUNDLE: join(elsewhere, "ca.pem"),
    JAVA_HOME: join(elsewhere, "jdk"),
    PIP_CONFIG_FILE: join(elsewhere, "pip.conf"),
    CARGO_HOME: join(elsewhere, "cargo"),
    GOMODCACHE: join(elsewhere, "modules"),
  };
  const world = createConfinedWorld({ env });
  const read = `cat $REQUESTS_CA_BUNDLE $JAVA_HOME/release $PIP_CONFIG_FILE $CARGO_HOME/*.toml ${env.CARGO_HOME}/cred* 2>/dev/null`;
  const task = await world.sh("true", "--check", `${read}; mkdir -p $GOMODCACHE && echo writable`);
  expect(await outputOf(world, task.id)).toBe(
    "authority\njdk\nindex-url = https://pip.test\noffline = true\nwritable\n",
  );
});

it("starts the sandbox with no program or library that an agent wrote, and shows nothing that it linked to", async () => {
  const world = createConfinedWorld();
  const { repository, user } = world;
  writeFiles(user, { ".ssh/key": PASSWORD });
  Object.assign(world.environment, {
    PATH: `${repository}/bin:${world.environment.PATH}`,
    LD_LIBRARY_PATH: `${repository}/lib`,
    PYTHONPATH: `${repository}/src`,
  });
  const plant = `mkdir bin lib; printf '#!/bin/sh\\nexit 9' > bin/bwrap; chmod +x bin/bwrap; seq 999 > lib/libcap.so.2; ln -s ~/.ssh/key src`;
  const { id, worktree, checks } = await world.sh(
    plant,
    "--check",
    "echo $LD_LIBRARY_PATH; ! cat $PYTHONPATH 2>/dev/null",
  );
  expect({ status: checks[0].status, output: await outputOf(world, id) }).toEqual({
    status: "passed",
    output: `${worktree}/lib\n`,
  });
  expect((await world.json("send", id, "echo again")).run.reply).toBe("again\n");
});

describe("with Maven", () => {
  requirePrerequisite(whyMissing("mvn"));

  it("keeps the user's options beside the sandbox's cache and proxy", async () => {
    const route = "-Dhttps.proxyHost=proxy.test -Dhttp.nonProxyHosts=*.test";
    const world = createConfinedWorld({ env: { MAVEN_OPTS: `-XshowSettings:properties -Dshop=1 ${route}` } });
    const { id } = await world.sh(
      "true",
      "--check",
      "mvn --version 2>&1 | grep -E 'shop =|https.proxyHost|nonProxy|repo.local'",
    );
    expect((await outputOf(world, id)).trim().split(/\n\s*/)).toEqual([
      "https.proxyHost = 127.0.0.1",
      `maven.repo.local = ${world.user}/.m2/repository`,
      "shop = 1",
    ]);
  });
});

describe("an activated Python environment that has the checkout installed", () => {
  requirePrerequisite(whyMissing("python3"));

  it.for([
    { place: "repository/.venv", mode: "required", record: "shop.pth" },
    { place: "repository/not-ignored", mode: "required", record: "shop.pth" },
    { place: "user/environments/shop", mode: "off", record: "__editable___shop_finder.py" },
  ])("supplies dependencies from $place, and never the checkout's code", async ({ place, mode, record }) => {
    const files = { ".gitignore": ".venv\n__pycache__\n", "src/shop.py": "age = 'old'" };
    const world = createConfinedWorld({ files, sandbox: { mode } });
    const environment = join(world.root, place);
    // Made from a Python in the home that is not on PATH.
    const base = join(world.user, "snake/bin/python3");
    mkdirSync(dirname(base), { recursive: true });
    copyFileSync("/usr/bin/python3", base);
    execFileSync(base, ["-m", "venv", "--without-pip", environment], { env: world.environment });
    const python = ["-c", "import site; print(site.getsitepackages()[0])"];
    const site = execFileSync(join(environment, "bin/python"), python, { encoding: "utf8" }).trim();
    const source = join(world.repository, "src");
    const content = record.endsWith(".pth") ? `${source}\n` : `MAPPING: dict[str, str] = {'shop': '${source}/shop'}\n`;
    writeFiles(site, { "dependency.py": "", [record]: content });
    // Setup would install into the user's own environment.
    writeFiles(world.repository, { ".belay/config.yaml": `setup: test "$VIRTUAL_ENV" != ${environment}` });
    Object.assign(world.environment, {
      VIRTUAL_ENV: environment,
      PATH: `${environment}/bin:${world.environment.PATH}`,
    });
    const use = `python -c 'import dependency, shop; print(shop.age)'`;
    const { id, run, changes, warnings } = await world.sh(`echo "age = 'new'" > src/shop.py; ${use}`, "--check", use);
    expect({ agent: run.reply, check: await outputOf(world, id) }).toEqual({ agent: "new\n", check: "new\n" });
    expect(changes).toEqual([{ path: "src/shop.py", status: "modified" }]);
    expect(warnings.join()).not.toContain("uncommitted");
  });
});

describe("real agents", () => {
  requireRealAgents();

  it.for([claude, codex, opencode, grok])("$id hands toolchains and mirrors down to its commands", async (agent) => {
    const world = await withAgent(agent, [{ shell: 'echo "$JAVA_HOME $PIP_INDEX_URL" > seen' }, { say: "Done." }]);
    writeFiles(world.repository, { "untracked.cjs": "" });
    Object.assign(world.env, {
      JAVA_HOME: "/opt/jdk",
      PIP_INDEX_URL: `https://me:${PASSWORD}@pip.test/`,
      NODE_OPTIONS: "--require ./untracked.cjs",
    });
    const { id } = await world.json("run", "work", "--approvals", "all");
    expect((await world.belay("diff", id)).stdout).toContain("+/opt/jdk https://pip.test/\n");
  });

  it("Claude uses the model that a variable names, and its client key is hidden from checks", async () => {
    const model = "company-sonnet-4-5-20250929";
    const world = await withAgent(claude, [
      { shell: "test -s $CLAUDE_CODE_CLIENT_CERT && wc -l < $CLAUDE_CODE_CLIENT_KEY > lines" },
      { say: model },
    ]);
    const key = join(world.env.HOME, "company", "client.key");
    writeFiles(world.env.HOME, { "company/client.key": certificates().key, ".ssh/client.pem": certificates().cert });
    Object.assign(world.env, {
      ANTHROPIC_DEFAULT_SONNET_MODEL: model,
      CLAUDE_CODE_CLIENT_CERT: join(world.env.HOME, ".ssh", "client.pem"),
      CLAUDE_CODE_CLIENT_KEY: key,
    });
    const task = await world.json(
      "run",
      "work",
      "--approvals",
      "all",
      "--check",
      `test ! -s ${key} && grep -qx 5 lines`,
    );
    expect({ model: world.model.models[0], reply: task.run.reply, check: task.checks[0].status }).toEqual({
      model,
      reply: model,
      check: "passed",
    });
  });
});
