// What Belay knows of each package manager: the files that declare dependencies, and where downloads are kept.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { targetStats } from "../process/paths.ts";
import { credentialTraces } from "./credentials.ts";
import { userPath } from "./places.ts";
import { variablesIn } from "./table.ts";

/** A folder of downloads. Its tool names each entry by its content or version, so it is safe to read while in use. */
export interface Cache {
  name: string;
  /** Where the user's tool keeps it. */
  path: string;
  /** Builds read it, and not only installs. */
  builds?: boolean;
  /** The user's own may hold a credential or the project's own code, so a sandbox starts without it. */
  withheld?: boolean;
}

interface Ecosystem {
  manifests: RegExp;
  caches(): Cache[];
}

const IS_MAC = process.platform === "darwin";

function variable(name: string): string | undefined {
  const value = variablesIn(process.env).find((each) => each.name.toLowerCase() === name.toLowerCase())?.value;
  return value?.startsWith("/") ? value : undefined;
}

function systemCache(name: string): string {
  return userPath(IS_MAC ? `Library/Caches/${name}` : `.cache/${name}`);
}

function textOf(file: string): string {
  return targetStats(userPath(file))?.isFile() ? readFileSync(userPath(file), "utf8") : "";
}

/** A path that one of the user's settings files gives. */
function setting(file: string, pattern: RegExp): string | undefined {
  const path = pattern.exec(textOf(file))?.[1]?.replace(/^(~|\$\{(HOME|user\.home)\})(?=\/)/, () => userPath(""));
  return path?.startsWith("/") ? path : undefined;
}

export function npmCache(): string {
  return variable("npm_config_cache") ?? setting(".npmrc", /^cache *= *(.*\S)/m) ?? userPath(".npm");
}

export function pnpmStore(): string {
  return (
    variable("pnpm_config_store_dir") ??
    variable("npm_config_store_dir") ??
    setting(".config/pnpm/config.yaml", /^storeDir: *(.*\S)/m) ??
    setting(".config/pnpm/rc", /^store-dir *= *(.*\S)/m) ??
    setting(".npmrc", /^store-dir *= *(.*\S)/m) ??
    userPath(IS_MAC ? "Library/pnpm/store" : ".local/share/pnpm/store")
  );
}

export function mavenRepository(): string {
  const options = `${process.env.MAVEN_ARGS} ${process.env.MAVEN_OPTS}`;
  return (
    /-Dmaven\.repo\.local=(\/\S+)/.exec(options)?.[1] ??
    setting(".m2/settings.xml", /<localRepository>\s*([^<]*[^<\s])/) ??
    userPath(".m2/repository")
  );
}

const ECOSYSTEMS: Ecosystem[] = [
  {
    manifests: /^(package(-lock)?\.json|npm-shrinkwrap\.json|\.npmrc|\.nvmrc|\.node-version|binding\.gyp)$/,
    caches: () => [
      // Its index has the whole address of a mirror.
      {
        name: "npm",
        path: `${npmCache()}/_cacache`,
        withheld: credentialTraces(process.env).length > 0 || /:\/\/[^/\s]+@/.test(textOf(".npmrc")),
      },
      { name: "corepack", path: userPath(".cache/node/corepack"), builds: true },
      { name: "node-gyp", path: systemCache("node-gyp") },
    ],
  },
  {
    manifests: /^(pnpm-(lock|workspace)\.yaml|\.pnpmfile\.[cm]js)$/,
    caches: () => [
      { name: "pnpm", path: pnpmStore() },
      { name: "pnpm-metadata", path: systemCache("pnpm") },
    ],
  },
  {
    manifests: /^(yarn\.lock|\.yarnrc(\.yml)?)$/,
    caches: () => [
      { name: "yarn", path: variable("YARN_CACHE_FOLDER") ?? systemCache(IS_MAC ? "Yarn" : "yarn") },
      { name: "yarn-berry", path: variable("YARN_GLOBAL_FOLDER") ?? userPath(".yarn/berry"), builds: true },
    ],
  },
  {
    manifests: /^(bun\.lockb?|bunfig\.toml)$/,
    caches: () => [{ name: "bun", path: variable("BUN_INSTALL_CACHE_DIR") ?? userPath(".bun/install/cache") }],
  },
  {
    manifests: /^deno\.(jsonc?|lock)$/,
    caches: () => [{ name: "deno", path: variable("DENO_DIR") ?? systemCache("deno"), builds: true }],
  },
  {
    manifests:
      /^(pyproject\.toml|setup\.(py|cfg)|(requirements|constraints)[\w.-]*\.txt|Pipfile(\.lock)?|(uv|poetry|pdm)\.(lock|toml)|\.python-version)$/,
    caches: () => [
      { name: "pip", path: variable("PIP_CACHE_DIR") ?? systemCache("pip") },
      { name: "uv", path: variable("UV_CACHE_DIR") ?? userPath(".cache/uv"), builds: true },
      { name: "poetry", path: `${variable("POETRY_CACHE_DIR") ?? systemCache("pypoetry")}/artifacts` },
    ],
  },
  {
    manifests: /^go\.(mod|sum|work)$/,
    caches: () => [
      { name: "go", path: variable("GOMODCACHE") ?? userPath("go/pkg/mod"), builds: true },
      { name: "go-build", path: variable("GOCACHE") ?? systemCache("go-build"), builds: true },
    ],
  },
  {
    manifests: /^(Cargo\.(toml|lock)|rust-toolchain(\.toml)?)$/,
    caches: () => [
      { name: "cargo", path: userPath(".cargo/registry"), builds: true },
      { name: "cargo-git", path: userPath(".cargo/git"), builds: true },
    ],
  },
  {
    manifests: /^pom\.xml$/,
    caches: () => [
      { name: "maven", path: mavenRepository(), builds: true },
      { name: "maven-wrapper", path: userPath(".m2/wrapper"), builds: true },
    ],
  },
  {
    manifests: /^((build|settings)\.gradle(\.kts)?|gradle(-wrapper)?\.properties|libs\.versions\.toml)$/,
    caches: () => [
      { name: "gradle", path: userPath(".gradle/caches/modules-2"), builds: true },
      { name: "gradle-wrapper", path: userPath(".gradle/wrapper"), builds: true },
    ],
  },
  {
    manifests: /\.[cf]sproj$|^(Directory\.Packages\.props|packages\.lock\.json)$/,
    caches: () => [{ name: "nuget", path: variable("NUGET_PACKAGES") ?? userPath(".nuget/packages"), builds: true }],
  },
  {
    manifests: /^composer\.(json|lock)$/,
    caches: () => [{ name: "composer", path: variable("COMPOSER_CACHE_DIR") ?? systemCache("composer") }],
  },
  {
    manifests: /^pubspec\.(yaml|lock)$/,
    caches: () => [{ name: "pub", path: `${variable("PUB_CACHE") ?? userPath(".pub-cache")}/hosted`, builds: true }],
  },
  {
    manifests:
      /^(Gemfile(\.lock)?|\.ruby-version|mix\.(exs|lock)|\.tool-versions|\.?mise\.toml|\.gitmodules)$|\.gemspec$/,
    caches: () => [],
  },
];

/** Whether the file says what a project depends on. */
export function isManifest(path: string): boolean {
  return ECOSYSTEMS.some(({ manifests }) => manifests.test(basename(path)));
}

/** Of the package managers that a project with these files uses. */
export function cachesFor(paths: string[]): Cache[] {
  const names = [...new Set(paths.map((path) => basename(path)))];
  return ECOSYSTEMS.flatMap(({ manifests, caches }) => (names.some((name) => manifests.test(name)) ? caches() : []));
}
