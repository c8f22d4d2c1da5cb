import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { git, writeFiles } from "../support/scratch.ts";
import { read } from "../support/shell-world.ts";
import { hookTools, whyNoAgents } from "./support/agents.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";

requireSandbox();
requirePrerequisite(whyNoAgents() ?? whyMissing("ssh-keygen"));

const IDENTITY = "[user]\nname = Me\nemail = me@example.com\n";
const PROJECT = {
  ".gitignore": "node_modules\n",
  "package.json": JSON.stringify({ "lint-staged": { "*.txt": "sed -i s/colour/color/" } }),
  ".commitlintrc.json": JSON.stringify({ extends: ["@commitlint/config-conventional"] }),
  ".husky/pre-commit": "lint-staged\n",
  ".husky/commit-msg": 'commitlint --edit "$1"\n',
  ".belay/config.yaml": `setup: ln -s ${hookTools.modules} node_modules && node_modules/.bin/husky`,
};

it.for([
  ["required", "the checkout"],
  ["required", "setup alone"],
  ["off", "the checkout"],
])(
  "delivers through husky, lint-staged, commitlint and SSH signing (sandbox %s, husky from %s)",
  async ([mode, from]) => {
    const env = { PATH: `${hookTools.nodeBin}:/usr/bin:/bin` };
    const world = createConfinedWorld({ files: PROJECT, env, sandbox: { mode, readPaths: [hookTools.modules] } });
    const { repository, user } = world;
    const key = join(user, ".ssh/signing");
    writeFiles(user, {
      ".ssh/config": "",
      ".gitconfig": `${IDENTITY}signingKey = ${key}\n[gpg]\nformat = ssh\n[commit]\ngpgSign\n`,
    });
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    writeFiles(user, { signers: `me@example.com ${read(user, ".ssh/signing.pub")}` });
    if (from === "the checkout") {
      symlinkSync(hookTools.modules, join(repository, "node_modules"));
      execFileSync("node_modules/.bin/husky", { cwd: repository, env: world.environment });
    }

    const { id } = await world.sh("echo colour > a.txt", "--title", "Fix the spelling", "--check", "grep colo a.txt");
    const refused = await world.belay("merge", id, "--message", "Not conventional");
    expect({ code: refused.code, stdout: refused.stdout }).toEqual({
      code: 1,
      stdout: expect.stringContaining("type may not be empty"),
    });
    const { tree, checks } = await world.json("merge", id);
    expect([checks, read(repository, "a.txt")]).toMatchObject([[{ status: "passed", stale: false }], "color\n"]);
    const signers = `gpg.ssh.allowedSignersFile=${join(user, "signers")}`;
    expect(git(repository, "-c", signers, "log", "-1", "--format=%G? %T %s")).toBe(`G ${tree} fix: the spelling`);
    expect(git(repository, "stash", "list")).toBe("");
  },
);

it("keeps a hook from the signing key, the repository and the message's way out", async () => {
  const world = createConfinedWorld();
  const { repository, user } = world;
  writeFiles(user, { ".gitconfig": IDENTITY, ".ssh/signing": "planted key" });
  const hook = `#!/bin/sh\ncat ~/.ssh/signing; touch ${repository}/breach; git branch breach; ln -sf ~/.ssh/signing "$1"\n`;
  writeFiles(repository, { ".git/hooks/commit-msg": hook });
  chmodSync(join(repository, ".git/hooks/commit-msg"), 0o755);
  const { id } = await world.sh("touch a");
  expect((await world.belay("merge", id)).stdout).toContain("left no usable message");
  expect((await world.belay("logs", id)).stdout).not.toContain("planted");
  expect(existsSync(join(repository, "breach"))).toEqual(false);
  expect(git(repository, "branch", "--list", "breach")).toEqual("");
});

it("runs the checks on a merged tree confined", async () => {
  const world = createConfinedWorld();
  writeFiles(world.user, { ".gitconfig": IDENTITY });
  const check = `git status --short && ! touch ${world.repository}/breach`;
  const tasks = [await world.sh("touch a", "--check", check), await world.sh("touch b", "--check", check)];
  for (const { id } of tasks) expect((await world.belay("merge", id)).code).toBe(0);
  expect(await world.payloadsOf(tasks[1].id, "trial.step")).toMatchObject([{ failure: null }]);
});
