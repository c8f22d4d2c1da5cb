import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

/** Most tools follow the first. */
const FOLDERS = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  PNPM_HOME: "pnpm",
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  POETRY_CACHE_DIR: "poetry",
  GOCACHE: "go-build",
  GOPATH: "go",
  CARGO_HOME: ".cargo",
  GRADLE_USER_HOME: ".gradle",
  BUNDLE_PATH: "bundle",
};

/** Settings that tools keep beside their cache. A link shows no more than the policy allows of what it points to. */
const LINKED = [".cargo/config.toml", ".cargo/credentials.toml", ".gradle/gradle.properties", ".gradle/init.d"];

/** Points package managers at a cache that belongs to one task, so that what an agent puts there reaches no other. */
export function provideCaches(folder: string): Record<string, string> {
  // Only while it is new: afterwards any part of it may be a link that an agent made.
  if (mkdirSync(folder, { recursive: true })) {
    for (const name of LINKED.filter((linked) => existsSync(join(homedir(), linked)))) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      symlinkSync(join(homedir(), name), join(folder, name));
    }
  }
  return {
    ...Object.fromEntries(Object.entries(FOLDERS).map(([name, part]) => [name, join(folder, part)])),
    MAVEN_OPTS: `-Dmaven.repo.local=${join(folder, "maven")}`,
  };
}
