import { chmodSync, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { digest } from "../src/model/digest.ts";
import { payloads } from "./support/cli.ts";
import { git, writeFiles } from "./support/scratch.ts";
import { createWorld, FAKE_AGENT, isRunning } from "./support/world.ts";

async function expectNothingMade(world) {
  expect(await world.json("list")).toEqual([]);
  expect(git(world.repository, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/trunk");
  expect(world.received("session/new")).toEqual([]);
}

/** Puts the fake agent where Belay looks for Claude. */
function installAsClaude(world, folder = join(world.root, "bin")) {
  writeFiles(folder, {
    "claude-agent-acp": `#!/bin/sh\n[ $# = 0 ] || exec echo "Usage: claude 1.0"\nexec "${process.execPath}" "${FAKE_AGENT}" "${world.agentFolder}"\n`,
  });
  chmodSync(join(folder, "claude-agent-acp"), 0o755);
  world.environment.PATH += `:${folder}`;
}

describe("the launch manifest", () => {
  it("is shown by --dry-run, sealed, with names of variables and no values, and nothing is made", async () => {
    const world = createWorld({}, { env: { FAKE_KEY: "a-made-up-value" }, passed: ["FAKE_KEY"] });
    const { code, json, stdout } = await world.run("--dry-run", "--check", "true");
    expect(code).toEqual(0);
    expect(json.schema).toEqual("run-launch-manifest/v1");
    expect(json.runtime.schema).toEqual("provider-runtime-manifest/v1");
    const { digest: seal, ...content } = json;
    expect(seal).toBe(digest(content));
    expect(json.runtime.capabilityDigest).toBe(digest({ loadSession: true }));
    expect(json.workspace.baseCommit).toBe(git(world.repository, "rev-parse", "HEAD"));
    expect(json.launcher.environment.names).toContain("FAKE_KEY");
    expect(stdout).not.toContain("a-made-up-value");
    await expectNothingMade(world);
  });

  it.for([
    ["unknown-runtime", ["--runtime", "nobody"]],
    ["runtime-missing", ["--runtime", "claude"]],
    ["unknown-base", ["--base", "--output=x"]],
    ["secret-in-command", ["--check", `TOKEN=ghp_${"a".repeat(36)} make`]],
    ["usage", ["--approvals", "sometimes"]],
    ["usage", ["--check", " "]],
  ])("refuses with %s before anything changes", async ([expected, flags]) => {
    const world = createWorld();
    const { code, json } = await world.run(...flags);
    expect({ code, json }).toMatchObject({
      code: 2,
      json: { error: { code: expected, message: expect.any(String), hint: expect.any(String) } },
    });
    await expectNothingMade(world);
  });

  it("refuses an empty prompt, and one past the limit", async () => {
    const world = createWorld();
    expect((await world.json("run", " \n")).error.code).toBe("empty-prompt");
    expect(
      (await world.start(["run", "-", "--json"], { input: Buffer.alloc(3 << 20, "x") }).done).json.error.message,
    ).toContain("2 MiB");
    await expectNothingMade(world);
  });
});

describe("the probe", () => {
  it("runs once, in a private empty folder, and is then taken from the cache", async () => {
    const world = createWorld({
      start: (agent) => agent.log({ mode: agent.fs.statSync(".").mode & 0o777, files: agent.fs.readdirSync(".") }),
    });
    const tasks = [(await world.run()).json, (await world.run()).json];
    const [probe, ...runs] = world.log().filter(({ note }) => note === "started");
    expect(runs.map(({ cwd }) => cwd)).toEqual(tasks.map(({ worktree }) => worktree));
    expect(world.log()[1].note).toEqual({ mode: 0o700, files: [] });
    expect(probe.cwd.startsWith(world.home)).toEqual(true);
    expect(existsSync(probe.cwd)).toEqual(false);
    expect(statSync(world.home).mode & 0o777).toBe(0o700);
  });

  it.for([
    ["agent-timeout", "did not answer", { methods: { initialize: (agent) => agent.hang() } }, "300ms"],
    ["agent-exited", "no such flag", { start: () => console.error("no such flag") ?? process.exit(64) }],
    ["protocol-unsupported", "version 2", { methods: { initialize: () => ({ protocolVersion: 2 }) } }],
    ["protocol-error", "protocolVersion", { methods: { initialize: () => ({}) } }],
  ])("refuses with %s, and leaves no process", async ([expected, words, script, startup = "30s"]) => {
    const world = createWorld(script, { settings: { timeouts: { startup } } });
    const { code, json } = await world.run();
    expect(code).toEqual(2);
    expect(json.error.code).toEqual(expected);
    expect(json.error.message).toEqual(expect.stringContaining(words));
    expect(world.log().filter(({ pid }) => isRunning(pid))).toEqual([]);
    expect(readdirSync(join(world.home, "probes"))).toEqual([]);
    await expectNothingMade(world);
  });
});

describe("drift", () => {
  const changing = {
    methods: {
      initialize: (agent) => ({ protocolVersion: 1, agentCapabilities: { _meta: { n: agent.count("initialize") } } }),
    },
  };

  it("from a fresh probe is rejected before any session exists", async () => {
    const world = createWorld(changing);
    expect((await world.run()).json.run).toMatchObject({ state: "failed", error: { code: "capability-drift" } });
    expect(world.received("initialize").length).toEqual(2);
    expect(world.received("session/new")).toEqual([]);
  });

  it("from a cached probe leads to a new probe and a new launch", async () => {
    const world = createWorld();
    await world.run();
    world.rescript({ capabilities: { loadSession: true, promptCapabilities: { image: true } } });
    const { code, json } = await world.run();
    expect(code).toEqual(0);
    expect(world.received("initialize").length).toEqual(5);
    expect(world.received("session/new").length).toEqual(2);
    expect(payloads(await world.events(json.id), "runtime.reprobed")).toMatchObject([
      { manifest: { runtime: { capabilities: { promptCapabilities: { image: true } } } } },
    ]);
  });

  it("that goes on after the new probe is rejected", async () => {
    const world = createWorld();
    await world.run("--dry-run");
    world.rescript(changing);
    expect((await world.run()).json.run.error.code).toBe("capability-drift");
    expect(world.received("session/new")).toEqual([]);
  });

  it("is not caused by the order of keys", async () => {
    const initialize = (agent) => ({
      protocolVersion: 1,
      agentCapabilities: agent.count("initialize") % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 },
    });
    expect((await createWorld({ methods: { initialize } }).run()).code).toBe(0);
  });
});

describe("session operations", () => {
  it.for([
    ["send", "resume"],
    ["fork", "fork"],
  ])("refuses %s where the agent cannot %s, records that, and sends nothing", async ([command, operation]) => {
    const world = createWorld({ capabilities: {} });
    const { id } = (await world.run()).json;
    const { code, json } = await world.belay(command, id, "more", "--json");
    expect(code).toEqual(2);
    expect(json.error.code).toEqual("operation-unsupported");
    expect(payloads(await world.events(id), "operation.unsupported")).toEqual([
      { operation, capabilityDigest: digest({}) },
    ]);
    expect(world.log().flatMap(({ method }) => (method?.startsWith("session/") ? method : []))).toEqual([
      "session/new",
      "session/prompt",
    ]);
    expect((await world.belay(command, id, "more", "--new-session")).code).toBe(0);
  });

  it("closes the session only where that is advertised", async () => {
    const world = createWorld({ capabilities: { sessionCapabilities: { close: {} } } });
    await world.run();
    world.rescript({});
    await world.run();
    expect(world.received("session/close").map(({ params }) => params)).toEqual([{ sessionId: "session-1" }]);
  });
});

describe("models", () => {
  const option = (currentValue) => ({
    id: "m",
    category: "model",
    type: "select",
    currentValue,
    options: [{ value: "small" }, { value: "big" }],
  });
  const script = {
    session: { configOptions: [option("small")] },
    methods: { "session/set_config_option": (agent) => ({ configOptions: [agent.data] }) },
  };

  it("are set only when they differ", async () => {
    const world = createWorld(script, { data: option("big") });
    expect((await world.run("--model", "small")).code).toEqual(0);
    expect((await world.run("--model", "big")).code).toEqual(0);
    expect(world.received("session/set_config_option").map(({ params }) => params)).toEqual([
      { sessionId: "session-2", configId: "m", value: "big" },
    ]);
  });

  it.for([
    ["failed", "choice-unavailable", ["--model", "huge"], script],
    ["failed", "choice-unavailable", ["--effort", "high"], script],
    ["failed", "choice-ignored", ["--model", "big"], script],
    [
      "recovery-required",
      "change-uncertain",
      ["--model", "big"],
      { ...script, methods: { "session/set_config_option": () => process.exit(1) } },
    ],
  ])("are never replaced by another: %s with %s", async ([state, code, flags, behaviour]) => {
    const world = createWorld(behaviour, { data: option("small") });
    expect((await world.run(...flags)).json.run).toMatchObject({ state, error: { code } });
    expect(world.prompts()).toEqual([]);
  });
});

describe("choosing a runtime", () => {
  it("uses the only one installed, and lists the choices when there are several", async () => {
    const world = createWorld({}, { settings: { defaultRuntime: undefined } });
    expect((await world.run()).json.runtime).toBe("fake");
    installAsClaude(world);
    const { code, json } = await world.run();
    expect({ code, message: json.error.message }).toEqual({
      code: 2,
      message: expect.stringContaining("claude, fake"),
    });
  });

  it("never guesses an adapter from a command's name", async () => {
    const world = createWorld({}, { settings: { runtimes: { fake: { command: "claude-agent-acp" } } } });
    expect((await world.run()).json.error.hint).toContain("adapter: acp-stdio");
  });

  it("says where it looked for a missing agent, and starts one whose path has a space", async () => {
    const world = createWorld(
      { session: { modes: { currentModeId: "default", availableModes: [] } } },
      { settings: { runtimes: {}, defaultRuntime: "claude" } },
    );
    const doctor = await world.belay("doctor");
    expect(doctor.code).toBe(1);
    for (const words of [world.environment.PATH, "runtimes: { claude: { command:", join(world.home, "config.yaml")])
      expect(doctor.stdout).toContain(words);

    const { PATH } = world.environment;
    installAsClaude(world, join(world.user, "my tools"));
    world.environment.PATH = PATH;
    world.configure({ defaultRuntime: "claude", runtimes: { claude: { command: "~/my tools/claude-agent-acp" } } });
    expect({ code: (await world.belay("doctor")).code, runtime: (await world.run()).json.runtime }).toEqual({
      code: 0,
      runtime: "claude-agent-acp",
    });
  });
});

describe("the Claude profile", () => {
  const modes = (...ids) => ({ modes: { currentModeId: "auto", availableModes: ids.map((id) => ({ id })) } });

  it("leaves the mode that never asks before it prompts", async () => {
    const world = createWorld({ session: modes("auto", "default"), methods: { "session/set_mode": () => ({}) } });
    installAsClaude(world);
    await world.run("--runtime", "claude");
    expect(
      world
        .log()
        .flatMap(({ method }) => method ?? [])
        .slice(-2),
    ).toEqual(["session/set_mode", "session/prompt"]);
    expect(world.received("session/set_mode")[0].params.modeId).toBe("default");
  });

  it("sends no prompt if it cannot", async () => {
    const world = createWorld({ session: modes("auto") });
    installAsClaude(world);
    expect((await world.run("--runtime", "claude")).code).toEqual(1);
    expect(world.prompts()).toEqual([]);
  });

  it("does not take a created session for a sign-in", async () => {
    const world = createWorld({
      capabilities: { auth: { status: {} } },
      methods: { "auth/status": () => ({ state: "unauthenticated" }) },
    });
    installAsClaude(world);
    expect((await world.json("runtimes")).filter(({ executable }) => executable)).toMatchObject([
      { id: "claude-agent-acp", status: "found", problem: { code: "sign-in-required" } },
      { id: "fake", status: "found", problem: { code: "sign-in-required" } },
    ]);
  });
});

describe("environments", () => {
  it("give each runtime its own names, and checks none of them", async () => {
    const env = {
      ANTHROPIC_API_KEY: "for-claude",
      ANTHROPIC_OTHER: "for-nobody",
      FAKE_KEY: "for-the-fake",
      DATABASE_URL: "for-all",
      UNRELATED: "x",
    };
    const world = createWorld(
      { session: { modes: { currentModeId: "default", availableModes: [] } } },
      { env, passed: ["FAKE_KEY"] },
    );
    world.configure({ repositories: { [world.repository]: { env: ["DATABASE_URL"] } } });
    installAsClaude(world);
    const given = () =>
      Object.keys(world.log().findLast(({ note }) => note === "started").env).filter(
        (name) => name in env || name === "BELAY_HOME",
      );

    const { json } = await world.run("--check", "env");
    expect(given().sort()).toEqual(["DATABASE_URL", "FAKE_KEY"]);
    const seenByCheck = payloads(await world.events(json.id), "check.output")
      .map(({ text }) => text)
      .join("");
    expect(Object.keys(env).filter((name) => seenByCheck.includes(`${name}=`))).toEqual(["DATABASE_URL"]);

    await world.run("--runtime", "claude");
    expect(given().sort()).toEqual(["ANTHROPIC_API_KEY", "DATABASE_URL"]);
  });
});
