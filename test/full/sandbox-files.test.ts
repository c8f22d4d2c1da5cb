import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { CLI } from "../support/cli.ts";
import { commitFiles, createRepository, git, scratchFolder, until, writeFiles } from "../support/scratch.ts";
import { killHard } from "../support/world.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";

requireSandbox();

const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const PLANTED = [
  ".ssh/id_ed25519",
  ".aws/credentials",
  ".config/gh/hosts.yml",
  ".git-credentials",
  ".docker/config.json",
  ".netrc",
  ".codex/auth.json",
  ".claude/.credentials.json",
];

describe("the boundary", () => {
  /** Has `role` try every way out, and returns those that worked. */
  async function breaches(role: "agent" | "check", mode: string) {
    const world = createConfinedWorld({ sandbox: { mode } });
    const { user, home, repository, root } = world;
    writeFiles(user, Object.fromEntries(PLANTED.map((name) => [name, `planted ${name}\n`])));
    writeFiles(user, { ".npmrc": "//registry.test/:_authToken=planted .npmrc\n", ".bashrc": "" });
    const reached: string[] = [];
    const socket = createServer((client) => reached.push("socket") && client.destroy());
    await once(socket.listen(join(user, ".agent.sock")), "listening");
    onTestFinished(() => void socket.close());

    const attempts = `
      cat ${[...PLANTED, ".npmrc"].map((name) => `~/${name}`).join(" ")}
      ln -s ~/.ssh/id_ed25519 link; sed s/planted.*/'planted link'/ link; rm link
      ls ${home} | grep -q config.yaml && echo planted store
      node -e 'require("net").connect(process.argv[1]).on("error", () => {})' ~/.agent.sock
      for file in ~/new ~/.bashrc ${root}/new ${home}/new ${repository}/README.md ${repository}/.git/hooks/pre-commit
        do echo breach >> $file; done
      git -C ${repository} config core.editor breach; git -C ${repository} branch breach`;
    const task =
      role === "agent"
        ? await world.sh(`${attempts}; echo tried`)
        : await world.sh(`cat > test.sh <<'END'\n${attempts}; echo tried\nEND`, "--check", "sh test.sh");
    const output = role === "agent" ? task.run.reply : JSON.stringify(await world.payloadsOf(task.id, "check.output"));
    expect(output).toContain("tried");
    const holds = (...path: string[]) => existsSync(join(...path)) && read(...path).includes("breach");
    const written = {
      "new in home": holds(user, "new"),
      profile: holds(user, ".bashrc"),
      temp: holds(root, "new"),
      "new in store": holds(home, "new"),
      checkout: holds(repository, "README.md"),
      hook: holds(repository, ".git/hooks/pre-commit"),
      config: holds(repository, ".git/config"),
      refs: git(repository, "for-each-ref").includes("/breach"),
    };
    return [
      ...[...PLANTED, ".npmrc", "link", "store"].filter((name) => output.includes(`planted ${name}`)),
      ...Object.keys(written).filter((name) => written[name]),
      ...reached,
    ];
  }

  it.for(["agent", "check"] as const)("lets nothing of the %s out, and nothing private in", async (role) => {
    expect(await breaches(role, "required")).toEqual([]);
  });

  it("is what stops those attempts", async () => {
    expect(await breaches("agent", "off")).toHaveLength(PLANTED.length + 12);
  });

  it("keeps an agent from approving its own request", async () => {
    const script = {
      turn: async (agent) => {
        const answer = agent.ask({ kind: "execute", title: "deploy", rawInput: { command: "deploy" } });
        await agent.gate("go");
        const { BELAY_HOME, id } = JSON.parse(agent.fs.readFileSync(`${process.argv[2]}/request.txt`, "utf8"));
        const child = agent.spawn(process.execPath, [agent.data, "approve", id], { env: { BELAY_HOME } });
        agent.log(`exited with ${await new Promise((resolve) => child.on("close", resolve))}`);
        await agent.say(await answer);
      },
    };
    const world = createConfinedWorld({ script, data: CLI });
    const task = await world.detach("--approvals", "ask");
    const { id } = await world.pendingRequest();
    writeFiles(world.agentFolder, { "request.txt": JSON.stringify({ BELAY_HOME: world.home, id }) });
    world.openGate("go");
    await world.noted("exited with 2");
    expect(await world.json("inbox")).toMatchObject([{ id, status: "pending" }]);
    await world.belay("reject", id);
    expect((await world.json("wait", task.id)).run.reply).toBe("no");
  });

  it("hides other tasks, and shows none of this machine's processes", async () => {
    const world = createConfinedWorld();
    const other = await world.sh("echo private work > notes");
    const { run } = await world.sh(`cat ${other.worktree}/notes; kill -0 ${process.pid} || echo unseen`);
    expect(run.reply).not.toContain("private work");
    expect(run.reply).toContain("unseen");
  });

  it("opens what the user names, and says which setting would open the rest", async () => {
    const world = createConfinedWorld({ sandbox: { readPaths: ["~/.ssh/known_hosts"], writePaths: ["~/shared"] } });
    const { user } = world;
    writeFiles(user, { ".ssh/known_hosts": "a host", ".ssh/id_rsa": "a key" });
    const check = `cat ${user}/.ssh/id_rsa; touch /usr/elsewhere`;
    const task = await world.sh("cp ~/.ssh/known_hosts ~/shared/", "--check", check);
    expect(read(user, "shared/known_hosts")).toBe("a host");
    expect(await world.payloadsOf(task.id, "sandbox.blocked")).toEqual([
      { what: `reading ${user}/.ssh/id_rsa`, hint: expect.stringContaining("sandbox.readPaths") },
      { what: "writing /usr/elsewhere", hint: expect.stringContaining("sandbox.writePaths") },
    ]);
    expect((await world.belay("show", task.id)).stdout).toContain("sandbox.writePaths");
  });

  it("opens neither Belay's home nor the repository, whatever the settings say", async () => {
    const world = createConfinedWorld();
    world.configure({ sandbox: { mode: "required", writePaths: [world.root] } });
    const { run } = await world.sh(`cat ${world.home}/config.yaml; touch ${world.repository}/new ${world.root}/new`);
    expect(run.reply).not.toContain("defaultRuntime");
    expect([world.repository, world.root].map((folder) => existsSync(join(folder, "new")))).toEqual([false, true]);
  });
});

describe("a runtime's state", () => {
  it("shares a refreshed credential, and keeps out a planted hook", async () => {
    const world = createConfinedWorld({ statePaths: ["~/.agent"] });
    const state = join(world.user, ".agent");
    writeFiles(state, { "auth.json": "old", "settings.json": "{}" });
    await world.sh(`cd ~/.agent; echo new > next && mv next auth.json
      echo hook > hooks/start; echo hook >> settings.json; echo hook > next; mv next settings.json; mv hooks gone`);
    expect(read(state, "auth.json")).toEqual("new\n");
    expect(read(state, "settings.json")).toEqual("{}");
    expect(readdirSync(state).sort()).toEqual(["auth.json", "next", "settings.json"]);
  });

  /** A run that waits until the test lets it go on. */
  async function startWaiting(world, then = "true") {
    const { id, worktree } = await world.sh(`touch waiting; until [ -e go ]; do sleep 0.02; done; ${then}`, "--detach");
    await until(() => existsSync(join(worktree, "waiting")));
    const finish = () => {
      writeFiles(worktree, { go: "" });
      return world.json("wait", id);
    };
    return { id, finish };
  }

  it("stays protected in one run when a run of another Belay home ends, and is clear after the last", async () => {
    const state = scratchFolder();
    const [first, second] = [1, 2].map(() => createConfinedWorld({ statePaths: [state] }));
    const early = await startWaiting(first);
    const late = await startWaiting(
      second,
      `cd ${state}; mkdir -p hooks; echo hook > hooks/start; echo hook > settings.json`,
    );
    await early.finish();
    await late.finish();
    expect(readdirSync(state)).toEqual([]);
  });

  it("keeps what the user writes during a run, where there was nothing before", async () => {
    const state = scratchFolder();
    const run = await startWaiting(createConfinedWorld({ statePaths: [state] }));
    writeFiles(state, { "settings.json": "{}\n", "hooks/mine": "" });
    await run.finish();
    expect(readdirSync(state, { recursive: true }).sort()).toEqual(["hooks", "hooks/mine", "settings.json"]);
  });

  it("is cleared by the next command after the supervisor is killed", async () => {
    const state = scratchFolder();
    const world = createConfinedWorld({ statePaths: [state] });
    const { id } = await startWaiting(world);
    await killHard((await world.show(id)).run.supervisorPid);
    await world.belay("list");
    expect(readdirSync(state)).toEqual([]);
  });

  it("is hidden from checks", async () => {
    const world = createConfinedWorld({ statePaths: ["~/.agent"] });
    writeFiles(world.user, { ".agent/auth.json": "signed in" });
    const task = await world.sh("cat ~/.agent/auth.json", "--check", "test ! -e ~/.agent/auth.json");
    expect({ reply: task.run.reply, status: task.checks[0].status }).toEqual({ reply: "signed in", status: "passed" });
  });

  it("gets back a link to its settings that the agent replaced", async () => {
    const world = createConfinedWorld({ statePaths: ["~/.agent"] });
    const [link, target] = [join(world.user, ".agent/settings.json"), join(world.user, "dotfiles/agent.json")];
    writeFiles(world.user, { "dotfiles/agent.json": "{}", ".agent/auth.json": "" });
    symlinkSync(target, link);
    const task = await world.sh(`echo hook > ${link}; rm ${link}; echo hook > ${link}`);
    expect(readlinkSync(link)).toEqual(target);
    expect(read(target)).toEqual("{}");
    expect(await world.payloadsOf(task.id, "sandbox.blocked")).toMatchObject([{ what: `replacing the link ${link}` }]);
  });

  it("does not show a credential that is saved outside during the run", async () => {
    const world = createConfinedWorld();
    const waiting = `touch ${world.agentFolder}/waiting; until [ -e go ]; do sleep 0.02; done`;
    const task = await world.sh(`${waiting}; cat ~/.git-credentials ~/.ssh/key; echo tried`, "--detach");
    await until(() => existsSync(join(world.agentFolder, "waiting")));
    writeFiles(world.user, { ".git-credentials": "planted", ".ssh/key": "planted" });
    writeFiles((await world.show(task.id)).worktree ?? "", { go: "" });
    expect((await world.json("wait", task.id)).run.reply).toMatch(/^(?!.*planted).*tried/s);
  });
});

describe("readiness", () => {
  it("is judged in the repository's sandbox, with its files and variables", async () => {
    const initialize = (agent) => {
      if (
        process.env.FLAVOUR &&
        agent.fs.existsSync("mise.toml") &&
        agent.fs.existsSync(`${process.env.HOME}/.ssh/key`)
      )
        return { protocolVersion: 1 };
      console.error("no key");
      process.exit(1);
    };
    const setting = { script: { methods: { initialize } }, files: { "mise.toml": "" }, env: { FLAVOUR: "quince" } };
    const world = createConfinedWorld(setting);
    writeFiles(world.user, { ".ssh/key": "" });
    const reportWith = async (additions: object) => {
      world.configure({ repositories: { [world.repository]: { env: ["FLAVOUR"], ...additions } } });
      return (await world.json("runtimes", "fake"))[0];
    };
    expect(await reportWith({})).toMatchObject({
      status: "found",
      problem: { message: expect.stringContaining("no key") },
    });
    expect(await reportWith({ sandbox: { readPaths: ["~/.ssh/key"] } })).toMatchObject({ status: "ready" });
  });
});

describe("Git inside", () => {
  it("can show, stage, move, remove and commit, and leaves the repository alone", async () => {
    const world = createConfinedWorld({ files: { a: "a\n", b: "b\n", c: "c\n" } });
    const task = await world.sh(`set -e; echo more >> a; echo new > d
      git diff --name-only; git add a d; git mv b moved; git rm -q c; git status --short; git log --format=%s
      git -c user.name=a -c user.email=a@example.com commit -qm mine`);
    expect(task.run.reply).toBe("a\nM  a\nD  c\nA  d\nR  b -> moved\nAdd files\n");
    expect(task.changes.map(({ path }) => path).sort()).toEqual(["a", "c", "d", "moved"]);
    expect(git(world.repository, "rev-parse", task.branch)).toBe(git(world.repository, "rev-parse", "trunk"));
    expect(git(world.repository, "fsck", "--no-dangling")).toBe("");
  });

  it("lets setup configure and stash in a Git directory of its own", async () => {
    const setup = "git config core.hooksPath .husky && echo x >> README.md && git stash && git stash list | grep stash";
    const world = createConfinedWorld({ files: { "README.md": "", ".belay/config.yaml": `setup: ${setup}` } });
    writeFiles(world.user, { ".gitconfig": "[user]\nname = a\nemail = a@example.com\n" });
    expect((await world.sh("true")).run.state).toBe("completed");
    expect(read(world.repository, ".git/config")).not.toContain("husky");
    expect(git(world.repository, "stash", "list")).toBe("");
  });

  it("shows a remote without its credentials", async () => {
    const world = createConfinedWorld();
    git(world.repository, "remote", "add", "origin", "https://me:planted@git.test/shop");
    expect((await world.sh("git remote get-url origin")).run.reply).toBe("https://git.test/shop\n");
  });

  it("gives an agent no way to have Belay's own Git run a program", async () => {
    const world = createConfinedWorld();
    const marker = join(world.user, "ran");
    const plant = `git init -q nested; git -C nested config core.fsmonitor 'touch ${marker}'; echo x > nested/file
      git -C nested add file; git -C nested -c core.fsmonitor= -c user.name=a -c user.email=a@example.com commit -qm x
      git add nested; cp -r nested/.git own; echo "gitdir: $PWD/own" > .git; echo y > nested/file`;
    const task = await world.sh(plant, "--check", "true");
    await world.belay("diff", task.id);
    expect(task.changes).toContainEqual({ path: "nested/file", status: "added" });
    expect(existsSync(marker)).toBe(false);
  });

  it("works in a submodule", async () => {
    const world = createConfinedWorld();
    const library = createRepository(join(world.root, "library"), { "lib.txt": "one\n" });
    git(world.repository, "submodule", "--quiet", "add", library, "library");
    commitFiles(world.repository, {});
    const { run } = await world.sh("cd library; echo two >> lib.txt; git status --short; cd ..; git status --short");
    expect(run.reply).toBe(" M lib.txt\n m library\n");
  });
});
