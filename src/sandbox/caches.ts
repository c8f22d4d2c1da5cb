import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { spellingOf, variablesIn } from "../environment/table.ts";
import { toolFile } from "./credentials.ts";

const XDG = "xdg";

/** Most tools follow the first. */
const FOLDERS: Record<string, string> = {
  XDG_CACHE_HOME: XDG,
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
const LINKED = [
  ".cargo/config.toml",
  ".cargo/credentials.toml",
  ".gradle/gradle.properties",
  ".gradle/init.d",
  ".gradle/init.gradle",
  ".gradle/init.gradle.kts",
];

/** Browsers for tests, which are too large to fetch for each task. Each version is linked, so that more can be added. */
const BROWSERS = ["ms-playwright", "Cypress"];

/** Points package managers at a cache that belongs to one task, so that what an agent puts there reaches no other. */
export function provideCaches(folder: string, env: Record<string, string>): Record<string, string> {
  // Only while it is new: afterwards any part of it may be a link that an agent made.
  if (mkdirSync(folder, { recursive: true })) {
    for (const [name, target] of linksToUser()) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      symlinkSync(target, join(folder, name));
    }
  }
  // A cache that the user has moved could not be written in here.
  const names = [...Object.keys(FOLDERS), ...variablesIn(env, ["cache"]).map(({ name }) => name)];
  const maven = `-Dmaven.repo.local=${join(folder, "maven")}`;
  return {
    ...Object.fromEntries(names.map((name) => [name, join(folder, FOLDERS[spellingOf(name)] ?? name.toLowerCase())])),
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} ${maven}`.trim(),
    ...(env.MAVEN_ARGS && { MAVEN_ARGS: `${env.MAVEN_ARGS} ${maven}` }),
  };
}

function linksToUser(): [name: string, target: string][] {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const browsers = BROWSERS.filter((tool) => existsSync(join(cache, tool))).flatMap((tool) =>
    readdirSync(join(cache, tool)).flatMap((version) => (/^[._]/.test(version) ? [] : join(tool, version))),
  );
  return [
    ...LINKED.map((name): [string, string] => [name, toolFile(name)]).filter(([, path]) => existsSync(path)),
    ...browsers.map((name): [string, string] => [join(XDG, name), join(cache, name)]),
  ];
}
