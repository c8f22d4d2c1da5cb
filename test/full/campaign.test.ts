import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite } from "./support/prerequisites.ts";

requireSandbox();
requirePrerequisite(
  spawnSync("unshare", ["--mount", "--user", "--map-root-user", "true"]).status === 0
    ? undefined
    : "mount namespaces are not allowed here",
);

async function campaign(...args: string[]) {
  const child = spawn(process.execPath, ["test/campaign/run.mjs", ...args], { stdio: ["ignore", "pipe", "inherit"] });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  return { code, output };
}

const only = (fault: object) => ["--only", JSON.stringify({ via: "cli", confined: false, ...fault })];

it("keeps every promise through a sample of the crash campaign", { timeout: 400_000 }, async () => {
  const { code, output } = await campaign("--sample", "--faults", "8", "--lanes", "2", "--scenes", "follow-up,merge");
  expect({ output, code }).toEqual({ output: expect.stringMatching(/^8 faults, 0 violations$/m), code: 0 });
});

it.for([
  ["handed its run over", { scene: "check", at: { role: "board", step: "store:handOn", side: "before" } }],
  [
    "made its worktree",
    { scene: "launch", confined: true, at: { role: "board", step: "store:provideWorktree", side: "after" } },
  ],
])("lets a task go on after the disk was full just as the board %s", async ([, where]) => {
  const { output } = await campaign(...only({ via: "board", kind: "fill", ...where }));
  expect(output).toContain("1 faults, 0 violations");
});

it.for([
  ["prompt-twice", "launch", "the agent got a prompt twice"],
  ["request-left", "approval", "a request is left pending"],
  ["process-left", "approval", "a process is left"],
])("notices when Belay is broken on purpose: %s", async ([broken, scene, violation]) => {
  const fault = scene === "approval" ? { kind: "kill", victim: "supervisor", afterMs: 0 } : {};
  const { code, output } = await campaign("--break", broken, ...only({ scene, ...fault }));
  expect({ code, output }).toEqual({ code: 1, output: expect.stringContaining(violation) });
});
