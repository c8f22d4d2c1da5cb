import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { commitFiles, createRepository, git, until, writeFiles } from "../support/scratch.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";

requireSandbox();

describe("a link in place of a submodule", () => {
  function withSubmodule(path: string) {
    const world = createConfinedWorld();
    const library = createRepository(join(world.root, "library"), { "lib.txt": "one\n" });
    git(world.repository, "submodule", "--quiet", "add", library, path);
    commitFiles(world.repository, {});
    return world;
  }

  it("does not make a snapshot read what is hidden", async () => {
    const world = withSubmodule("library");
    createRepository(join(world.user, ".password-store"), { key: "planted key\n" });
    const { run } = await world.sh("mv library old; ln -s ~/.password-store library");
    const objects = git(join(world.repository, ".git/modules/library"), "cat-file", "--batch-all-objects", "--batch");
    expect(run.state).toEqual("completed");
    expect(objects.includes("planted key")).toEqual(false);
  });

  it("does not make `rm` remove what it points to", async () => {
    const world = withSubmodule("vendor/lib");
    const { id } = await world.sh(`mv vendor old; ln -s ${world.repository}/vendor vendor`);
    expect((await world.belay("rm", id)).code).toBe(0);
    expect(fs.existsSync(join(world.repository, "vendor/lib/lib.txt"))).toBe(true);
  });
});

it("refuses settings that name a part of Belay's home or of the repository", async () => {
  const world = createConfinedWorld();
  const refusal = async (sandbox: object) => {
    world.configure({ sandbox: { mode: "required", ...sandbox } });
    return (await world.belay("run", "true")).stderr;
  };
  expect(await refusal({ readPaths: [join(world.home, "config.yaml")] })).toMatch(/`readPaths`.*Belay's home/s);
  expect(await refusal({ writePaths: [join(world.repository, ".git/hooks")] })).toMatch(/`writePaths`.*repository/s);
});

it("refuses a tool server whose script an agent can write", async () => {
  const world = createConfinedWorld({ statePaths: ["~/.agent"] });
  world.configure({ toolServers: { mine: { command: process.execPath, args: [join(world.user, ".agent/mcp.mjs")] } } });
  expect((await world.belay("run", "true")).stderr).toContain("mcp.mjs is where agents can write");
});

it("leaves Git its settings, without the credentials in them and in the files that they include", async () => {
  const world = createConfinedWorld();
  writeFiles(world.user, {
    ".gitconfig": '[credential]\n helper = "!f() { \\\n echo password=planted; }; f"\n[include]\n path = ~/more\n',
    more: "[github]\n token = planted\n user = me\n",
  });
  git(world.repository, "remote", "add", "origin", "https://git.test/django_auth.git");
  const { run } = await world.sh("git config -l | grep planted; git config github.user; git remote get-url origin");
  expect(run.reply).toBe("me\nhttps://git.test/django_auth.git\n");
});

it("hides a socket that was given another name", async () => {
  const world = createConfinedWorld();
  const socket = join(world.user, "sockets/master");
  writeFiles(world.user, { "sockets/note": "" });
  const server = createServer((connection) => connection.end("reached"));
  await once(server.listen(`${socket}.new`), "listening");
  onTestFinished(() => void server.close());
  fs.renameSync(`${socket}.new`, socket);
  const { run } = await world.sh(
    `node -e 'net.connect("${socket}").on("error", () => console.log("no")).pipe(process.stdout)'`,
  );
  expect(run.reply).toBe("no\n");
});

it("shows the user's test browsers in the task's cache, read-only", async () => {
  const world = createConfinedWorld();
  writeFiles(world.user, { ".cache/ms-playwright/chromium-1/chrome": "mine" });
  const { run } = await world.sh(`cd ~/.cache/ms-playwright; mkdir firefox-1 && cat chromium-1/chrome
    (echo theirs > chromium-1/chrome) 2>/dev/null || echo " stays"`);
  expect(run.reply).toBe("mine stays\n");
});

it("puts back a replaced link to settings after the supervisor was killed", async () => {
  const world = createConfinedWorld({ statePaths: ["~/.agent"] });
  const [link, target] = [join(world.user, ".agent/settings.json"), join(world.user, "dotfiles/agent.json")];
  writeFiles(world.user, { "dotfiles/agent.json": "{}", ".agent/auth.json": "" });
  fs.symlinkSync(target, link);
  const { id } = await world.sh(
    `rm ${link}; echo hook > ${link}; touch ${world.agentFolder}/done; sleep 60`,
    "--detach",
  );
  await until(() => fs.existsSync(join(world.agentFolder, "done")));
  process.kill((await world.show(id)).run.supervisorPid, "SIGKILL");
  await world.belay("wait", id);
  expect(fs.readlinkSync(link)).toBe(target);
  expect(await world.payloadsOf(id, "sandbox.blocked")).toMatchObject([{ what: `replacing the link ${link}` }]);
});
