import { chmodSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./scratch.ts";
import { createWorld, FAKE_AGENT } from "./world.ts";

export function install(world, name: string, script: string) {
  writeFiles(world.root, { [`bin/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(world.root, "bin", name), 0o755);
  world.environment.PATH += `:${world.root}/bin`;
}

/** The fake agent under a vendor's command, with the help text that proves its identity. */
export function worldAs(name: string, help: string, script, setting?) {
  const world = createWorld(script, setting);
  install(
    world,
    name,
    `case "$*" in *help*|--version) exec echo "${help} 1.2.3";; esac\nexec "${process.execPath}" "${FAKE_AGENT}" "${world.agentFolder}"`,
  );
  return world;
}
