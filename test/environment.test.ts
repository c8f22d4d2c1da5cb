import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { payloads } from "./support/cli.ts";
import { approveAndStart, setRecipe, textAt } from "./support/preview.ts";
import { filesHolding, until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";

const PASSWORD = "orchid-lantern-9";
const SHARED = {
  JAVA_HOME: "/opt/jdk",
  RUSTUP_TOOLCHAIN: "1.90.0-x86_64-unknown-linux-gnu",
  GOFLAGS: "-mod=mod",
  REQUESTS_CA_BUNDLE: "/etc/company.pem",
  LC_TIME: "C",
};
const mirrors = (login: string) => ({
  Npm_Config_Registry: `https://${login}npm.test/`,
  GOPROXY: `https://a.test|https://${login}b.test,direct`,
});
const BARE = { ...mirrors(""), MAVEN_OPTS: "-Xmx1g" };
const WHOLE = {
  ...mirrors(`me:${PASSWORD}@`),
  MAVEN_OPTS: `-Xmx1g -Drepo.password=${PASSWORD}`,
  MVNW_PASSWORD: PASSWORD,
};

const variablesOf = (text: string) => Object.fromEntries(text.split("\n").map((line) => line.split(/=(.*)/, 2)));
const outputOf = async (world, id: string) =>
  payloads(await world.events(id), "check.output")
    .map(({ text }) => text)
    .join("");

describe("the variables of toolchains and mirrors", () => {
  it("reach every command, with credentials only for the setup of untouched files", async () => {
    const world = createShellWorld({ env: { ...SHARED, ...WHOLE, ANTHROPIC_DEFAULT_OPUS_MODEL: "x", OTHER: "x" } });
    const dump = (name: string) => `env > ${world.root}/${name}.env`;
    const seen = (name: string) => variablesOf(read(world.root, `${name}.env`));
    writeFiles(world.repository, {
      ".belay/config.yaml": `setup: ${dump("setup")}; env; echo ${"$"}MAVEN_OPTS | cut -d= -f2\nchecks: { test: ${dump("check")} }`,
    });
    const hook = join(world.repository, ".git/hooks/pre-commit");
    writeFiles(world.repository, { ".git/hooks/pre-commit": `#!/bin/sh\n${dump("hook")}` });
    execFileSync("chmod", ["+x", hook]);
    const { id } = await world.sh(`${dump("agent")}; echo a > a.txt`);
    expect(seen("setup"), "setup").toMatchObject({ ...SHARED, ...WHOLE });
    await world.sh("true", "--with-changes");
    expect(seen("setup"), "setup of uncommitted work").toMatchObject(WHOLE);
    await world.json("fork", id, "true", "--new-session");
    await world.belay("merge", id);
    for (const name of ["agent", "check", "hook", "setup"]) {
      expect(seen(name), name).toMatchObject({ ...SHARED, ...BARE });
      const strays = Object.keys(seen(name)).filter((key) => /^(MVNW_|ANTHROPIC_|OTHER|BELAY_(?!RUN))/.test(key));
      expect(strays, name).toEqual([]);
    }
    expect(filesHolding(world.home, PASSWORD)).toEqual([]);
  });

  it("pass whole once they are listed, and lose a token that only another variable gives away", async () => {
    const token = "Zq0123456789abcdefgh";
    const world = createShellWorld({
      env: { ...WHOLE, PIP_INDEX_URL: `https://pip.test/${token}/`, PIP_TOKEN: token },
    });
    world.configure({ repositories: { [world.repository]: { env: ["GOPROXY"] } } });
    await world.sh(`env > ${world.root}/seen`);
    expect(variablesOf(read(world.root, "seen"))).toMatchObject({
      GOPROXY: WHOLE.GOPROXY,
      PIP_INDEX_URL: "https://pip.test//",
    });
  });

  it("are those of the shell that queued the run", async () => {
    const world = createShellWorld({ settings: { maxConcurrentRuns: 1 }, env: { GOROOT: "/first" } });
    const from = (env: Record<string, string | undefined>, ...args: string[]) =>
      world.start([...args, "--json"], { env }).done;
    const first = await world.sh("until [ -e go ]; do sleep 0.02; done", "--detach");
    const out = join(world.root, "out");
    await from(
      { JAVA_HOME: "/second", GOROOT: undefined },
      "run",
      `echo "$JAVA_HOME,$GOROOT" > ${out}.part; mv ${out}.part ${out}`,
      "--detach",
    );
    const { id } = (await from(WHOLE, "run", "echo $GOPROXY", "--detach")).json;
    writeFiles(first.worktree, { go: "" });
    await until(() => existsSync(out));
    expect(read(world.root, "out")).toBe("/second,\n");
    expect(await world.show(id)).toMatchObject({
      run: { state: "queued" },
      warnings: [expect.stringContaining("shell")],
    });
    expect(filesHolding(world.home, PASSWORD)).toEqual([]);
    expect((await from(WHOLE, "wait", id)).json.run.reply).toBe(`${BARE.GOPROXY}\n`);
  });
});

it("gives NODE_OPTIONS whole to checks and previews, and no code of it to the agent or Belay's helpers", async () => {
  const world = createShellWorld({
    env: { NODE_OPTIONS: "--require ./preload.cjs --max-old-space-size=3000" },
    files: {
      "preload.cjs": `globalThis.preloaded = "preloaded"; if (/runner/.test(process.argv[1])) process.exit(9);`,
      "app.cjs": `require("http").createServer((_, reply) => reply.end(preloaded)).listen(process.env.PORT, process.env.HOST);`,
    },
  });
  const task = await world.sh("echo $NODE_OPTIONS", "--check", "node -p preloaded");
  setRecipe(world, { services: { web: "node app.cjs" } });
  expect({
    agent: task.run.reply,
    check: await outputOf(world, task.id),
    preview: await textAt((await approveAndStart(world, task.id)).json.url),
  }).toEqual({ agent: "--max-old-space-size=3000\n", check: "preloaded\n", preview: "preloaded" });
});

describe("a variable that leads to the user's checkout", () => {
  const files = {
    ".gitignore": ".venv\n__pycache__\n",
    "lib/answer.js": "module.exports = 'old';",
    "bin/answer": "#!/bin/sh\necho old",
  };

  it.for(["main", "linked"])("leads to the task's files, from the %s checkout", async (which) => {
    const world = createShellWorld({ files });
    execFileSync("chmod", ["+x", join(world.repository, "bin/answer")]);
    world.git("commit", "-am", "Make it a program");
    const checkout = which === "main" ? world.repository : join(world.root, "linked");
    if (which === "linked") world.git("worktree", "add", checkout);
    const env = {
      NODE_PATH: `/elsewhere:${checkout}/lib`,
      CFLAGS: `-I${checkout}/include -I${checkout}-other`,
      PATH: `${checkout}/bin:${world.environment.PATH}`,
    };
    const edit = `echo "module.exports = 'new';" > lib/answer.js; printf '#!/bin/sh\\necho new' > bin/answer`;
    const check = `node -p 'require("answer")'; answer; echo $CFLAGS`;
    const task = (await world.start(["run", edit, "--check", check, "--json"], { env, cwd: checkout }).done).json;
    expect(await outputOf(world, task.id)).toBe(`new\nnew\n-I${task.worktree}/include -I${checkout}-other\n`);
  });
});

describe("a check that fails without a variable", () => {
  it("names it, with a setting that makes the same task pass", async () => {
    const world = createShellWorld({
      env: { SHOP_URL: "shop-value", SHOP_MODE: "mode-value", IN_PROSE: "x", UNNAMED: "x", TERM: "xterm" },
      files: {
        "test.cjs": "process.exit(process.env.SHOP_URL ? 0 : 1); // IN_PROSE, process.env.TERM, process.env.UNSET",
        ".env.example": "SHOP_MODE=\n",
      },
    });
    const { stdout, stderr } = await world.belay("run", "true", "--check", "node test.cjs");
    const [{ id }] = await world.json("list");
    const { blocked = [] } = (await world.show(id)).run ?? {};
    expect(blocked.map(({ variables }) => variables)).toEqual([["SHOP_MODE", "SHOP_URL"]]);
    expect(stdout + stderr).toContain("Belay held back SHOP_MODE, SHOP_URL.");
    expect(filesHolding(world.home, "shop-value")).toEqual([]);
    world.configure(parse(blocked[0].hint.split("`")[1]));
    expect(await world.json("check", id)).toMatchObject({ checks: [{ status: "passed" }] });
  });

  it.for([
    { check: "echo UNNAMED is missing; false", what: ["UNNAMED"] },
    { check: "echo E401; false", what: ["the credentials in GOPROXY"] },
    { check: "echo UNNAMED", what: [] },
    { check: "false", what: [] },
  ])("reports $what after `$check`", async ({ check, what }) => {
    const world = createShellWorld({ env: { UNNAMED: "x", GOPROXY: WHOLE.GOPROXY } });
    const { run } = await world.sh("true", "--check", check);
    expect(run.blocked.map((blocked) => blocked.what)).toEqual(what);
  });

  it("is also explained for setup", async () => {
    const files = { ".belay/config.yaml": 'setup: test -n "$NPM_TOKEN"' };
    const { run } = await createShellWorld({ files, env: { NPM_TOKEN: PASSWORD } }).sh("true");
    expect(run).toMatchObject({ error: { code: "setup-failed" }, blocked: [{ variables: ["NPM_TOKEN"] }] });
  });
});
