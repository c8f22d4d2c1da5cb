import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { spellingOf, variablesIn } from "../environment/table.ts";
import type { PathRule } from "../model/sandbox.ts";

const names = (list: string): string[] => list.trim().split(/\s+/);

/** Under the user's home. */
const STORES = names(`
  .ssh .gnupg .password-store .1password .local/share/keyrings .pki Library/Keychains
  .aws .azure .config/gcloud .gsutil .boto .s3cfg .kube .oci .config/doctl .fly .config/rclone
  .terraform.d/credentials.tfrc.json .terraformrc .vault-token .pulumi/credentials.json .config/sops .config/op
  .config/gh .config/glab-cli .config/hub .git-credentials .config/git/credentials .git-credential-cache .cache/git
  .docker .config/containers .colima .orbstack
  .pypirc .gem/credentials .local/share/gem/credentials .cache/huggingface/token .pgpass .my.cnf
  .bash_history .zsh_history .local/share/fish/fish_history
  .mozilla .config/google-chrome .config/chromium Library/Cookies
`);

/** Stores that installing a project's packages may need. */
const REGISTRY_STORES = names(`
  .netrc .cargo/credentials .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .bunfig.toml
  .config/pypoetry/auth.toml .config/composer/auth.json .composer/auth.json .nuget/NuGet .local/share/uv/credentials
`);

/** Settings of one entry a line. Without their credentials they still name the right registry. */
const REGISTRY_SETTINGS = names(`
  .npmrc .yarnrc .yarnrc.yml .config/pnpm/rc .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .bundle/config
  .condarc .config/go/env .cargo/config.toml
`);
const GIT_SETTINGS = [".gitconfig", ".config/git/config"];

/** Variables that move a store. */
const MOVED_STORES = names(`
  GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG KUBECONFIG CLOUDSDK_CONFIG AZURE_CONFIG_DIR
  AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
`);

/** Variables that name a file of the same sort as `REGISTRY_SETTINGS`. */
const MOVED_SETTINGS = names(
  "npm_config_userconfig npm_config_globalconfig PIP_CONFIG_FILE UV_CONFIG_FILE CONDARC GOENV",
);

/** Folders of the home, and the variables that move them. */
const MOVED_FOLDERS = Object.entries({
  ".config/": "XDG_CONFIG_HOME",
  ".local/share/": "XDG_DATA_HOME",
  ".cargo/": "CARGO_HOME",
  ".gradle/": "GRADLE_USER_HOME",
});

/** A line, with those that backslashes join to it. */
const ENTRY = /(?:.*\\\r?\n)*.*/g;
const CREDENTIAL =
  /--(token|password)|(_auth|authident|pass(word|\b)|token|secret|extraheader)[\w-]*["']?\s*[=:"']|^\s*(\S*:)?key\s*=|BUNDLE_\w+__\w+: "?\S+:\S/i;
const URL_CREDENTIALS = /(?<=https?:\/\/)[^/\s"']+@/gi;

export function credentialRules({ registries }: { registries: boolean }): PathRule[] {
  const moved = MOVED_STORES.flatMap((name) => process.env[name]?.split(":") ?? []);
  const userSettings = variablesIn(process.env, ["file"]).flatMap(({ name, value }) =>
    MOVED_SETTINGS.includes(spellingOf(name)) ? value : [],
  );
  const git = GIT_SETTINGS.flatMap(places).flatMap((file) => withIncluded(file));
  return [
    ...rules("hide", [...STORES.flatMap(places), ...moved]),
    ...(registries ? [] : rules("hide", REGISTRY_STORES.flatMap(places).concat(process.env.NETRC ?? []))),
    ...(registries ? [] : rules("scrub", [...REGISTRY_SETTINGS.flatMap(places), ...git].concat(userSettings))),
  ];
}

export function withoutCredentials(settings: string): string {
  return settings
    .replace(URL_CREDENTIALS, "")
    .replace(ENTRY, (entry) => (CREDENTIAL.test(entry) && !/^\s*\[/.test(entry) ? "" : entry));
}

/** A Git settings file and those that it includes, to the depth at which Git gives up. */
function withIncluded(file: string, depth = 10): string[] {
  if (depth === 0 || !statSync(file, { throwIfNoEntry: false })?.isFile()) return [file];
  const included = [...readFileSync(file, "utf8").matchAll(/^\s*path\s*=\s*"?([^"#;\r\n]*[^"#;\s])/gim)];
  const paths = included.map(([, path = ""]) => resolve(dirname(file), path.replace(/^~(?=\/)/, homedir)));
  return [file, ...paths.flatMap((path) => withIncluded(path, depth - 1))];
}

/** Where a tool looks for what is usually at this path under the home. */
export function toolFile(name: string): string {
  const [folder = "", variable = ""] = MOVED_FOLDERS.find(([usual]) => name.startsWith(usual)) ?? [];
  const moved = process.env[variable];
  return moved ? join(moved, name.slice(folder.length)) : join(homedir(), name);
}

function places(name: string): string[] {
  return [...new Set([join(homedir(), name), toolFile(name)])];
}

function rules(access: PathRule["access"], paths: string[]): PathRule[] {
  return paths.filter((path) => path.startsWith("/")).map((path) => ({ path, access }));
}
