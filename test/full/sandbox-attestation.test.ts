import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import which from "which";
import { scratchFolder } from "../support/scratch.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";

requireSandbox();

const REFUSING = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
const real = () => `exec ${which.sync("bwrap")} "$@"`;
/** The real one, with its arguments edited by `sed`. */
const weakened = (edit: string) =>
  `for word; do shift; word=$(printf '%s\n' "$word" | sed '${edit}'); set -- "$@" "$word"; done; ${real()}`;

/** A world whose `bwrap` is a shell script. */
function withBubblewrap(script: string, mode = "auto") {
  const folder = scratchFolder();
  const replace = (next: string) => writeFileSync(join(folder, "bwrap"), `#!/bin/sh\n${next}`, { mode: 0o755 });
  replace(script);
  const env = { PATH: `${folder}:${dirname(process.execPath)}:/usr/bin:/bin` };
  return { ...createConfinedWorld({ env, sandbox: { mode } }), replace };
}

it("confines by default, records what it enforces, and proves it before the prompt", async () => {
  const world = createConfinedWorld({ sandbox: { mode: undefined }, files: { ".belay/config.yaml": "setup: exit 0" } });
  const { confined, sandbox } = await world.sh("true", "--dry-run");
  expect({ confined, mechanism: sandbox.mechanism }).toEqual({ confined: true, mechanism: "bubblewrap" });
  expect(sandbox.policy.paths).toContainEqual({ path: world.repository, access: "hide" });

  const task = await world.sh("true", "--approvals", "all", "--check", "true");
  const order = (await world.events(task.id)).flatMap(({ kind, payload }) =>
    kind === "sandbox.attested" ? payload.role : kind === "prompt.sent" ? "prompt" : [],
  );
  expect({ confined: task.run.confined, warnings: task.warnings, order }).toEqual({
    confined: true,
    warnings: [],
    order: ["setup", "agent", "prompt", "check"],
  });
  expect(world.received("session/prompt")[0].params.prompt[1].text).toMatch(/You may commit there.*sandbox/s);
});

describe("a machine that cannot confine", () => {
  it("runs with a warning that names the fix", async () => {
    const world = withBubblewrap(REFUSING);
    const { stdout, stderr, code } = await world.belay("run", "true");
    expect(code).toEqual(0);
    expect(stdout + stderr).toEqual(
      expect.stringMatching(/Permission denied.*runs unconfined.*(user namespaces|start the container)/s),
    );
    expect((await world.json("list"))[0].run.confined).toBe(false);
    expect((await world.belay("doctor")).stdout).toMatch(/user namespaces|start the container/);
  });

  it.for([
    ["--approvals", "all"],
    ["--sandbox", "required"],
  ])("refuses %s %s, unless the sandbox is turned off", async (flags) => {
    const world = withBubblewrap(REFUSING);
    const { code, json } = await world.run(...flags);
    expect(code).toEqual(2);
    expect(json.error.code).toEqual("sandbox-unavailable");
    expect(await world.json("list")).toEqual([]);
    expect((await world.sh("true", ...flags, "--sandbox", "off")).run.state).toBe("completed");
  });

  it.for([
    ["this machine's ports can be reached", "s/^--unshare-net$/--unshare-uts/"],
    ["can be written", "s/^--ro-bind-try$/--bind-try/"],
  ])("is found out by the probe when %s", async ([fault, edit]) => {
    const world = withBubblewrap(weakened(edit), "required");
    expect((await world.run()).json.error.message).toContain(fault);
  });

  it("never runs a confined task unconfined later, and loses no prompt", async () => {
    const world = withBubblewrap(real());
    const task = await world.sh("true", "--approvals", "all");
    world.replace(REFUSING);
    const { run } = await world.json("send", task.id, "touch ~/escaped later");
    expect(run.state).toEqual("failed");
    expect(run.error.code).toEqual("sandbox-failed");
    expect(world.prompts()).toEqual(["true"]);
    world.replace(real());
    expect((await world.json("retry", task.id)).changes).toEqual([{ path: "later", status: "added" }]);
    expect(existsSync(join(world.user, "escaped"))).toBe(false);
  });
});
