import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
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
`);
const GIT_SETTINGS = [".gitconfig", ".config/git/config"];

/** Variables that move a store. */
const MOVED_STORES = names(`
  GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG KUBECONFIG CLOUDSDK_CONFIG AZURE_CONFIG_DIR
  AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
`);

/** A line, with those that backslashes join to it. */
const ENTRY = /(?:.*\\\r?\n)*.*/g;
const CREDENTIAL =
  /--(token|password)|(_auth|authident|pass(word|\b)|token|secret|extraheader)[\w-]*["']?\s*[=:"']|^\s*(\S*:)?key\s*=|BUNDLE_\w+__\w+: "?\S+:\S/i;
const URL_CREDENTIALS = /(?<=https?:\/\/)[^/\s"']+@/gi;

export function credentialRules({ registries }: { registries: boolean }): PathRule[] {
  const moved = MOVED_STORES.flatMap((name) => process.env[name]?.split(":") ?? []);
  const userSettings = process.env.NPM_CONFIG_USERCONFIG ?? process.env.npm_config_userconfig ?? [];
  const git = GIT_SETTINGS.flatMap(places).flatMap((file) => withIncluded(file));
  return [
    ...rules("hide", [...STORES.flatMap(places), ...moved]),
    ...(registries ? [] : rules("hide", REGISTRY_STORES.flatMap(places))),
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

function places(name: string): string[] {
  const { XDG_CONFIG_HOME } = process.env;
  const moved = XDG_CONFIG_HOME && name.startsWith(".config/") ? name.replace(".config", () => XDG_CONFIG_HOME) : [];
  return [join(homedir(), name)].concat(moved);
}

function rules(access: PathRule["access"], paths: string[]): PathRule[] {
  return paths.filter((path) => path.startsWith("/")).map((path) => ({ path, access }));
}
