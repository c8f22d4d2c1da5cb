import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { commitFiles, writeFiles } from "../support/scratch.ts";
import { limitTo } from "./support/abilities.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";

requireSandbox();

const SETUP = `mkdir -p node_modules ~/.npm/_cacache && cat deps > node_modules/dep && pwd > node_modules/where &&
  echo setup > ~/.npm/_cacache/setup && { grep -c _authToken ~/.npmrc > node_modules/credentials; true; }`;

describe.for(["overlays", "mounts"] as const)("with %s", (ability) => {
  function withSetup(setup: string | null = SETUP) {
    const settings = stringify({ ...(setup && { setup }), checks: { test: "sh test.sh" } });
    const files = { "package.json": "{}", deps: "one\n", "test.sh": "true", ".gitignore": "node_modules\nbuilt\n" };
    const world = createConfinedWorld({ files: { ...files, ".belay/config.yaml": settings } });
    limitTo(ability, world.environment);
    writeFiles(world.user, { ".npmrc": "//npm.test/:_authToken=made-up\n", ".npm/_cacache/mine": "user\n" });
    const said = async (id: string) => (await world.payloadsOf(id, "check.output")).map(({ text }) => text).join("");
    const setups = async (id: string) => (await world.payloadsOf(id, "setup.started")).length;
    return { ...world, said, setups };
  }

  it("sets up once, and lets nothing that one agent writes reach a check, another task or the user", async () => {
    const world = withSetup();
    const look = "cat node_modules/dep ~/.npm/_cacache/* ~/note 2>/dev/null; true";
    commitFiles(world.repository, { "test.sh": look });
    const spoil = "for file in node_modules/dep ~/.npm/_cacache/* ~/note; do echo spoilt > $file; done";
    const first = await world.sh(spoil);
    const second = await world.sh(`${look}; cat node_modules/where`);
    expect({
      own: (await world.json("send", first.id, look)).run.reply,
      check: await world.said(first.id),
      other: second.run.reply,
      setups: [await world.setups(first.id), await world.setups(second.id)],
      user: readdirSync(join(world.user, ".npm/_cacache")).map((name) =>
        readFileSync(join(world.user, ".npm/_cacache", name), "utf8"),
      ),
    }).toEqual({
      own: "spoilt\n".repeat(4),
      check: expect.not.stringContaining("spoilt"),
      other: `one\nuser\nsetup\n${second.worktree}\n`,
      setups: [1, 0],
      user: ["user\n"],
    });
  });

  it("hides the user's installed copy of the project's own Maven modules, and no other", async () => {
    const pom = `<project><parent><groupId>com.shop</groupId><artifactId>parent</artifactId></parent>
      <dependencies><dependency><groupId>com.shop</groupId><artifactId>other</artifactId></dependency></dependencies>
      <artifactId>core</artifactId></project>`;
    const world = createConfinedWorld({ files: { "core/pom.xml": pom } });
    limitTo(ability, world.environment);
    for (const module of ["core", "other"])
      writeFiles(join(world.user, ".m2/repository/com/shop", module), {
        "maven-metadata-local.xml": "<version>1.0</version>",
        "1.0/jar": module,
      });
    const look = "cd ~/.m2/repository/com/shop; cat */1.0/jar && echo new > core/1.0/jar";
    const { id, run, checks } = await world.sh(look, "--check", look);
    const [said] = await world.payloadsOf(id, "check.output");
    expect([run.reply, said.text, checks[0].status]).toEqual(["other", "other", "passed"]);
  });

  it("runs setup again for a task that changes what it read, for that task alone and without credentials", async () => {
    const world = withSetup();
    commitFiles(world.repository, { "test.sh": "cat node_modules/dep node_modules/credentials" });
    const changed = await world.sh("echo two > deps");
    const other = await world.sh("echo new > other");
    await world.belay("send", changed.id, "echo more > other");
    expect({
      changed: await world.said(changed.id),
      other: await world.said(other.id),
      setups: [await world.setups(changed.id), await world.setups(other.id)],
    }).toEqual({ changed: "two\n0\ntwo\n0\n", other: "one\n1\n", setups: [2, 0] });
  });

  it("neither shares nor gives credentials to the setup of a base that only another task has", async () => {
    const world = withSetup();
    commitFiles(world.repository, { "test.sh": "cat node_modules/credentials" });
    const { id, worktree, branch } = await world.sh("true");
    commitFiles(worktree, { deps: "two\n" });
    await world.belay("rm", id);
    expect(await world.said((await world.sh("true", "--base", branch)).id)).toBe("0\n");
  });

  it("gives checks the user's dependencies as they are now, leading to the task's code", async () => {
    const world = withSetup(null);
    const { repository } = world;
    commitFiles(repository, { "test.sh": "sh node_modules/run" });
    writeFiles(repository, { "node_modules/run": `cat ${repository}/deps` });
    const { id, run } = await world.sh("echo two > deps; sh node_modules/run");
    writeFiles(repository, { "node_modules/run": "echo updated" });
    await world.belay("check", id);
    expect({ agent: run.reply, checks: await world.said(id) }).toEqual({ agent: "two\n", checks: "two\nupdated\n" });
  });

  it("lets a check remove what setup made, and keeps nothing that it writes", async () => {
    const world = withSetup(`${SETUP} && mkdir built && touch built/old`);
    commitFiles(world.repository, {
      "test.sh": "rm -r built node_modules && mkdir built && touch ~/mark && ! ls ~/seen && touch ~/seen",
    });
    const { id, checks, changes } = await world.sh("true");
    expect({ checks, changes }).toMatchObject({ checks: [{ status: "passed" }], changes: [] });
    expect((await world.json("check", id)).checks).toMatchObject([{ status: "passed" }]);
  });

  it("reclaims a layer once no task uses it", async () => {
    const world = withSetup();
    const { id } = await world.sh("true");
    const layers = () =>
      readdirSync(join(world.home, "layers"), { recursive: true }).filter((name) => name.endsWith("layer.json"));
    expect({ bytes: (await world.json("gc")).layerBytes, left: layers().length }).toEqual({ bytes: 0, left: 1 });
    await world.belay("rm", id);
    expect((await world.json("gc")).layerBytes).toBeGreaterThan(0);
    expect(layers()).toEqual([]);
  });

  it("makes no mount through a link that an agent left in its home", async () => {
    const world = withSetup(null);
    writeFiles(world.user, { ".config/git/config": "", "private/file": "" });
    const { id } = await world.sh(`mv ~/.config ~/old; ln -s ${world.user}/private ~/.config`);
    expect((await world.json("send", id, "ls ~/.config")).run.reply).toBe("git\n");
    expect(existsSync(join(world.user, "private/git"))).toBe(false);
  });
});

it("writes no proposal whose setup fails, and leaves out a check whose program is missing", async () => {
  const manifest = {
    scripts: { test: "true", lint: "no-such-linter", preinstall: "echo broken; exit 3" },
    workspaces: [],
  };
  const world = createConfinedWorld({
    files: { "package.json": JSON.stringify(manifest), ".gitignore": "node_modules\n" },
  });
  writeFiles(world.user, { ".npmrc": "offline=true\n" });
  const failed = await world.belay("init");
  expect({ code: failed.code, written: existsSync(join(world.repository, ".belay")) }).toEqual({
    code: 1,
    written: false,
  });
  expect(failed.stdout).toMatch(/broken.*--no-try/s);
  commitFiles(world.repository, {
    "package.json": JSON.stringify({ ...manifest, scripts: { ...manifest.scripts, preinstall: "" } }),
  });
  expect((await world.json("init")).checks).toEqual({ test: "npm test" });
  expect(await world.json("list")).toEqual([]);
});
