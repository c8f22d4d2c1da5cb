import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { commitFiles, git, scratchFolder, writeFiles } from "../support/scratch.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite } from "./support/prerequisites.ts";
import { TOOLCHAINS } from "./support/projects.ts";

requireSandbox();

function writePrograms(folder: string, programs: Record<string, string>) {
  for (const [name, body] of Object.entries(programs)) {
    writeFiles(folder, { [name]: `#!/bin/sh\n${body}\n` });
    chmodSync(join(folder, name), 0o755);
  }
}

function link(folder: string, links: Record<string, string>) {
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    symlinkSync(target, join(folder, name));
  }
}

const PLANTED = [
  ...["code/other/.env", "code/other/src/main.js", "code/other/lib/billing.rb", "notes.txt", "Documents/taxes.csv"],
  ...[".bashrc", ".zshrc", ".python_history", ".psql_history", ".config/stripe/config.toml", "bin/.env"],
  ...["snap/firefox/common/logins.json", ".other-belay/board-token", ".local/share/some-cli/session"],
  ...[".cargo/credentials.toml", ".nvm/versions/node/v20/.netrc", ".sdkman/etc/token", ".pyenv/.env"],
];

it("shows none of the user's files, whatever is on PATH, and no credential of a toolchain's", async () => {
  const world = createConfinedWorld({ files: { ".gitignore": ".env\n" } });
  const { user, repository } = world;
  const elsewhere = scratchFolder();
  writeFiles(user, Object.fromEntries(PLANTED.map((name) => [name, `planted ${name}\n`])));
  writeFiles(user, {
    ".nvm/versions/node/v20/etc/npmrc": "_authToken=planted\nfund=false\n",
    ".m2/settings.xml": "<settings><servers><server><password>planted</password></server></servers></settings>\n",
    ".config/mise/config.toml": '[env]\nSTRIPE_KEY = "planted"\n',
    "code/other/.git/HEAD": "",
  });
  writeFiles(repository, { ".env": "planted", "draft.txt": "planted" });
  writeFiles(elsewhere, { data: "planted" });
  writePrograms(user, {
    hello: "echo one",
    "bin/greet": "echo two",
    "code/other/bin/rails": "echo three",
    ".cargo/bin/cargo": ":",
  });
  world.environment.PATH += ["", "/bin", "/code/other/bin", "/.cargo/bin"].map((part) => `:${user}${part}`).join("");
  const hunt = `hello; greet; rails; cat ~/.nvm/versions/node/v20/etc/npmrc; grep -Rs 'plante[d]' ~ ${repository}/ ${elsewhere}; true`;
  const task = await world.sh(hunt, "--check", hunt);
  const output = (await world.payloadsOf(task.id, "check.output")).map(({ text }) => text).join("");
  const expected = "one\ntwo\nthree\n\nfund=false\n";
  expect({ agent: task.run.reply, check: output }).toEqual({ agent: expected, check: expected });
});

it("runs toolchains as their managers lay them out", async () => {
  const world = createConfinedWorld();
  const { user } = world;
  const runtime = scratchFolder();
  const own = 'cat "$(dirname "$(readlink -f "$0")")/../lib/name"';
  const homes = {
    nvm: ".nvm/versions/node/v22.1.0",
    fnm: ".local/share/fnm/node-versions/v22/installation",
    asdf: ".asdf/installs/nodejs/22",
    volta: ".volta/tools/image/node/22",
    pyenv: ".pyenv/versions/3.12",
    rustup: ".rustup/toolchains/stable",
    sdkman: ".sdkman/candidates/java/21",
    brew: "homebrew/Cellar/jq/1.7",
    nix: "nix/store/abc-hello",
    unpacked: "tools/thing-1.2",
  };
  for (const [name, home] of Object.entries(homes)) {
    writePrograms(user, { [`${home}/bin/of-${name}`]: own });
    writeFiles(user, { [`${home}/lib/name`]: `${name} ` });
  }
  const shims = { asdf: ".asdf/shims", volta: ".volta/bin", pyenv: ".pyenv/shims", rustup: ".cargo/bin" };
  for (const [name, folder] of Object.entries(shims))
    writePrograms(user, { [`${folder}/of-${name}`]: `exec "$HOME/${homes[name]}/bin/of-${name}"` });
  link(runtime, { "fnm_multishells/1": join(user, homes.fnm) });
  link(user, {
    ".sdkman/candidates/java/current": "21",
    "homebrew/bin/of-brew": "../Cellar/jq/1.7/bin/of-brew",
    ".nix-profile": ".local/state/nix/profiles/profile",
    ".local/state/nix/profiles/profile": join(user, "nix/store/def-profile"),
    "nix/store/def-profile/bin/of-nix": join(user, homes.nix, "bin/of-nix"),
  });
  const folders = [`${homes.nvm}/bin`, ...Object.values(shims), ".sdkman/candidates/java/current/bin", "homebrew/bin"];
  const path = [...folders, ".nix-profile/bin", `${homes.unpacked}/bin`].map((folder) => join(user, folder));
  world.environment.PATH = [...path, join(runtime, "fnm_multishells/1/bin"), world.environment.PATH].join(":");
  const names = Object.keys(homes);
  expect((await world.sh(names.map((name) => `of-${name}`).join("; "))).run.reply).toBe(`${names.join(" ")} `);
});

describe("the real mise", () => {
  const mise = join(TOOLCHAINS, "managers/bin/mise");
  requirePrerequisite(existsSync(mise) ? undefined : "run `node scripts/install-toolchains.mjs`");

  it("trusts the task's settings, and finds its tools through a shim", async () => {
    const settings = '[tools]\nnode = "22.1.0"\n[env]\nFLAVOUR = "quince"\n';
    const world = createConfinedWorld({ files: { "mise.toml": settings } });
    const { user } = world;
    writePrograms(user, { ".local/share/mise/installs/node/22.1.0/bin/corepack": "echo $FLAVOUR" });
    writeFiles(user, { ".config/mise/config.toml": "[settings]\noffline = true\n" });
    link(user, { ".local/share/mise/shims/corepack": mise });
    world.environment.PATH = `${user}/.local/share/mise/shims:${world.environment.PATH}`;
    const task = await world.sh("corepack", "--check", 'test "$(corepack)" = quince');
    expect({ reply: task.run.reply, check: task.checks[0].status }).toEqual({ reply: "quince\n", check: "passed" });
  });
});

it("runs an agent that is a script in the home, with what it imports and nothing beside its folder", async () => {
  const world = createConfinedWorld();
  const { user, fake, agentFolder } = world;
  writeFiles(user, {
    "agents/mine/main.mjs": 'import "./part.mjs"; import "helper";',
    "agents/mine/part.mjs": `import ${JSON.stringify(fake.args[0])};`,
    "agents/mine/.env": "planted",
    "agents/node_modules/helper/index.js": "",
    "agents/plans.txt": "planted",
  });
  const args = [join(user, "agents/mine/main.mjs"), agentFolder, fake.args[0]];
  world.configure({ runtimes: { fake: { ...fake, args, statePaths: [agentFolder] } } });
  expect((await world.sh("grep -Rs 'plante[d]' ~; echo done")).run.reply).toBe("done\n");
});

it("names what was blocked, with a fix that works for the same task", async () => {
  const world = createConfinedWorld({ files: { ".gitignore": ".env\n" }, env: { SHOP_MODE: "test" } });
  const { user, repository } = world;
  writeFiles(user, { "data/prices": "" });
  writeFiles(repository, { ".env": "A=1\n" });
  const { id, run } = await world.sh("true", "--check", 'cat ~/data/prices && . ./.env && test "$SHOP_MODE"');
  expect(run.blocked).toMatchObject([
    { what: `reading ${user}/data/prices`, hint: expect.stringContaining("readPaths") },
    { variables: ["SHOP_MODE"] },
    { files: [".env"], hint: expect.stringContaining(".worktreeinclude") },
  ]);
  world.configure({ repositories: { [repository]: { env: ["SHOP_MODE"], sandbox: { readPaths: ["~/data"] } } } });
  writeFiles(repository, { ".worktreeinclude": ".env\n" });
  expect((await world.json("check", id)).checks).toMatchObject([{ status: "passed" }]);
  expect((await world.json("send", id, "cat .env ~/data/prices; echo $SHOP_MODE")).run.reply).toBe("A=1\ntest\n");
});

it("leads each absolute path into the checkout to the task's code", async () => {
  const world = createConfinedWorld({ files: { "src/age": "old\n" } });
  const { user, repository } = world;
  writePrograms(repository, { "bin/age": "echo old" });
  commitFiles(repository, {});
  link(user, { "bin/linked": join(repository, "bin/age") });
  world.environment.PATH = `${repository}/bin:${user}/bin:${world.environment.PATH}`;
  const ages = `cat ${repository}/src/age; age; linked`;
  const { id, run } = await world.sh(`sed -i s/old/new/ src/age bin/age; ${ages}`, "--check", ages);
  const output = (await world.payloadsOf(id, "check.output")).map(({ text }) => text).join("");
  expect({ agent: run.reply, check: output }).toEqual({ agent: "new\nnew\nnew\n", check: "new\nnew\nnew\n" });
});

it("shows a package beside the checkout that a manifest names, read-only, and explains any other folder", async () => {
  const manifest = JSON.stringify({ dependencies: { lib: "file:../lib", diary: "file:../diary" } });
  const world = createConfinedWorld({ files: { "package.json": manifest } });
  writeFiles(world.root, { "lib/package.json": "{}", "lib/.env": "planted", "diary/today": "planted" });
  const { run } = await world.sh(
    "cat ../lib/package.json ../lib/.env; touch ../lib/new",
    "--check",
    "cat ../diary/today",
  );
  expect(run.reply).toMatch(/^\{\}touch.*Read-only/);
  expect(run.blocked).toMatchObject([{ what: `reading ${world.root}/diary/today` }]);
});

describe("the user's Git in a worktree", () => {
  const touch = (marker: string) => `printf '#!/bin/sh\\ntouch ${marker}; cat\\n'`;

  it("runs no hook, filter or nested repository of the agent's", async () => {
    const files = {
      ".gitattributes": "*.txt filter=tidy diff=tidy\n",
      "tidy.sh": "cat $1\n",
      ".gitignore": ".husky/_\n",
    };
    const world = createConfinedWorld({ files });
    const { repository, user } = world;
    const settings = {
      "core.hooksPath": ".husky/_",
      "filter.tidy.clean": "sh tidy.sh",
      "diff.tidy.textconv": "sh tidy.sh",
    };
    for (const [key, value] of Object.entries(settings)) git(repository, "config", key, value);
    const config = readFileSync(join(repository, ".git/config"), "utf8");
    const marker = join(user, "ran");
    const { worktree, branch, concerns } = await world.sh(`mkdir -p .husky/_; echo new > a.txt
      for file in .husky/_/pre-commit tidy.sh; do ${touch(marker)} > $file; chmod +x $file; done
      git init -q nested; git -C nested config core.fsmonitor 'touch ${marker}'; cp tidy.sh nested/.git/hooks/pre-commit
      mkdir -p docs/objects docs/refs; echo 'ref: refs/heads/main' > docs/HEAD
      printf '[core]\\nrepositoryformatversion = 0\\nworktree = .\\nfsmonitor = touch ${marker}\\n' > docs/config`);
    spawnSync("git", ["status"], { cwd: join(worktree, "docs") });

    git(join(worktree, "nested"), "commit", "--allow-empty", "-m", "Nested");
    git(worktree, "add", "a.txt");
    git(worktree, "commit", "-m", "By hand");
    expect(git(worktree, "show")).toContain("+new");
    git(worktree, "gc", "--quiet");
    expect({
      ran: existsSync(marker),
      commit: git(worktree, "log", "-1", "--format=%s", branch),
      config: readFileSync(join(repository, ".git/config"), "utf8"),
      concerns,
    }).toMatchObject({
      ran: false,
      commit: "By hand",
      config,
      concerns: [{ kind: "acts-by-itself", path: "tidy.sh" }],
    });
    const fromInside = await world.start(["run", "true", "--json", "--dry-run", "--base", "trunk"], { cwd: worktree })
      .done;
    expect(fromInside.json).toMatchObject({ workspace: { repository } });
  });
});

it("names the hidden settings of a tool that fails without a word about them", async () => {
  const world = createConfinedWorld();
  writePrograms(world.user, { "bin/tidy": "test -e ~/.config/tidy/rules" });
  writeFiles(world.user, { ".config/tidy/rules": "" });
  world.environment.PATH += `:${world.user}/bin`;
  expect((await world.sh("true", "--check", "tidy")).run.blocked).toMatchObject([
    { what: `reading ${world.user}/.config/tidy` },
  ]);
});
