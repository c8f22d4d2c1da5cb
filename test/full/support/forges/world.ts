import { chmodSync } from "node:fs";
import { join } from "node:path";
import { git, until, writeFiles } from "../../../support/scratch.ts";
import { createShellWorld } from "../../../support/shell-world.ts";
import { RIGS } from "./index.ts";
import { PROJECT } from "./rig.ts";

interface Setting {
  fork?: boolean;
  files?: Record<string, string>;
  settings?: object;
  confined?: boolean;
}

/** A user whose `origin` is on a forge, and whose agent runs its prompts in a shell. */
export async function createForgeWorld(kind: string, { fork, files, settings, confined }: Setting = {}) {
  const world = createShellWorld({ files });
  const rig = await RIGS[kind]({ seed: world.repository, home: world.user, fork });
  Object.assign(world.environment, rig.env);
  const configure = (more?: object) =>
    world.configure({
      forges: { [rig.host]: rig.setting },
      timeouts: { poll: "100ms" },
      ...(confined && {
        sandbox: { mode: "required" },
        runtimes: { fake: { ...world.fake, statePaths: [world.agentFolder] } },
      }),
      ...settings,
      ...more,
    });
  configure();
  world.git("remote", "add", "origin", rig.address(fork ? "user/shop" : PROJECT));
  return {
    ...world,
    rig,
    configure,
    /** A task that is ready to be delivered. */
    answered: (...flags: string[]) =>
      world.sh("printf 'one\\ntwo\\n' > a.txt", "--title", "Add the answer", "--check", "grep one a.txt", ...flags),
    /** A file as the forge has it. */
    there: (branch: string, path: string, project = PROJECT) => git(rig.bare(project), "show", `${branch}:${path}`),
    tipOf: (branch: string, project = PROJECT) => git(rig.bare(project), "rev-parse", branch),
    /** The task, once it is idle and as wanted. */
    when: (id: string, wanted: (task) => unknown) =>
      until(async () => {
        const task = await world.show(id);
        return !task.busy && wanted(task) ? task : undefined;
      }, 250),
    hook(name: string, commands: string, folder = join(world.repository, ".git/hooks")) {
      writeFiles(folder, { [name]: `#!/bin/sh\n${commands}\n` });
      chmodSync(join(folder, name), 0o755);
    },
  };
}
