// Ordinary projects with real toolchains, from `init` to `merge` at Belay's defaults, on each kind of machine.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { cliIn, payloads } from "../support/cli.ts";
import { filesHolding } from "../support/scratch.ts";
import { ABILITIES, limitTo } from "./support/abilities.ts";
import { claude } from "./support/agents.ts";
import { PACKAGES_PORT, startPackageMirror, useMirror, whyNoPackages } from "./support/packages.ts";
import { requirePrerequisite, requireRealAgents, whyMissing } from "./support/prerequisites.ts";
import { PROJECTS, TOOLCHAIN_PATH } from "./support/projects.ts";
import { withUser } from "./support/real-world.ts";

requireRealAgents();
requirePrerequisite(whyNoPackages() ?? whyMissing("mvn") ?? whyMissing("cc"));
requirePrerequisite(TOOLCHAIN_PATH.every(existsSync) ? undefined : "run `node scripts/install-toolchains.mjs`");

describe.for(ABILITIES)("with %s", (ability) => {
  it.for(PROJECTS)("$name", { timeout: 600_000 }, async ({ files, source, install, activate, byHand }) => {
    const mirror = await startPackageMirror();
    const user = await withUser(claude, [], files(), { [PACKAGES_PORT]: mirror.socketPath });
    const { env, repository, prefix, model } = user;
    useMirror(env.HOME);
    env.PATH = [...TOOLCHAIN_PATH, env.PATH].join(":");
    limitTo(ability, env);
    const installed = await user.shell("sh", "-c", `${install} && git add --all && git commit --allow-empty -m Lock`);
    expect(installed.code, installed.stdout + installed.stderr).toBe(0);
    Object.assign(env, activate?.(repository, env));
    const belay = cliIn({ cwd: repository, env, prefix });
    const usersOwn = mirror.downloads.length;

    const init = await belay.belay("init", "--json");
    expect(init.json, init.stdout).toMatchObject({ written: true, checks: { test: expect.any(String) } });
    expect(init.json.tried.commands.filter(({ failure }) => failure)).toEqual([]);
    const test = `${init.json.checks.test} > "$TMPDIR/out" 2>&1; echo "$?" > status.txt`;

    model.add({ shell: `sed -i 's/41 +/40 +/' ${source}; ${test}` }, { say: "Changed." });
    const broken = await belay.json("run", "Change the answer.", "--runtime", "claude");
    const own = (await user.shell("cat", join(broken.worktree, "status.txt"))).stdout;
    expect({ run: broken.run.state, check: broken.checks[0].status }).toEqual({ run: "completed", check: "failed" });
    expect(own).toMatch(/^(1|101)\n/);
    expect((await belay.belay("merge", broken.id)).code).toBe(2);

    model.add({ shell: `sed -i 's/41 +/1 + 40 +/' ${source}; ${test}` }, { say: "Changed." });
    const task = await belay.json("run", "Spell the answer out.", "--runtime", "claude");
    const events = await belay.events(task.id);
    expect(
      {
        run: task.run,
        checks: [...new Set(task.checks.map(({ status }) => status))],
        changes: task.changes.map(({ path }) => path).sort(),
        setups: payloads(events, "setup.started"),
        askedOf: payloads(events, "request.closed").filter(({ by }) => by !== "preset"),
        overlays: payloads(events, "sandbox.attested")[0].overlays,
        downloads: mirror.downloads.slice(usersOwn),
        own: (await user.shell("cat", join(task.worktree, "status.txt"))).stdout,
        dotted: task.worktree.includes("/."),
      },
      stringify(payloads(events, "check.output")),
    ).toMatchObject({
      run: { state: "completed", confined: true, blocked: [] },
      checks: ["passed"],
      changes: [source, "status.txt"].sort(),
      setups: [],
      askedOf: [],
      overlays: ability === "overlays",
      downloads: [],
      own: "0\n",
      dotted: false,
    });
    expect((await belay.belay("merge", task.id)).code).toBe(0);
    expect((await user.shell("cat", source)).stdout).toContain("1 + 40 +");
    expect(filesHolding(join(env.HOME, ".belay"), "made-up-maven-password")).toEqual([]);

    if (!byHand) return;
    const removed = await user.shell("sh", "-c", `cd ${broken.worktree} && ${byHand}`);
    expect(removed.code, removed.stdout + removed.stderr).toBe(0);
  });
});
