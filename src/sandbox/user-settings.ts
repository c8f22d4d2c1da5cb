import { existsSync } from "node:fs";
import { embeddedSecrets } from "../environment/credentials.ts";
// The user's settings for Git and for their package managers, which a sandbox gets without the credentials in them.

import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { userPath } from "../environment/places.ts";
import { spellingOf, variablesIn } from "../environment/table.ts";
import { endpointOf, type PathRule } from "../model/sandbox.ts";
import { words } from "../model/words.ts";
import { entriesOf, isFolder, readSmallText } from "../process/paths.ts";
import { withoutCredentials } from "../secrets/settings.ts";

const REGISTRY_SETTINGS = words(`
  .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .config/pnpm/config.yaml
  .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/pypoetry/config.toml .condarc
  .bundle/config .gemrc .config/go/env .cargo/config .cargo/config.toml
  .m2/settings.xml .m2/toolchains.xml .gradle/gradle.properties .gradle/init.gradle .gradle/init.gradle.kts
`).concat(
  ["go/env", "pip/pip.conf", "pypoetry/config.toml"].map((name) => `Library/Application Support/${name}`),
  "Library/Preferences/pnpm/rc",
);
const SYSTEM_SETTINGS = ["/etc/pip.conf", "/etc/npmrc", "/usr/local/etc/npmrc", "/opt/homebrew/etc/npmrc"];

/** Stores of nothing but what installing a project's packages may need. */
const REGISTRY_CREDENTIALS = words(`
  .netrc .cargo/credentials .cargo/credentials.toml .m2/settings-security.xml .config/pnpm/auth.ini
  .config/pypoetry/auth.toml .config/composer/auth.json .composer/auth.json .nuget/NuGet .local/share/uv/credentials
`);

/** Variables that name a file of the same sort as `REGISTRY_SETTINGS`. */
const MOVED_SETTINGS = words(
  "npm_config_userconfig npm_config_globalconfig PIP_CONFIG_FILE UV_CONFIG_FILE CONDARC GOENV",
);

const GIT_SETTINGS = [".gitconfig", ".config/git/config"];
const GIT_FILES = [".config/git/ignore", ".config/git/attributes"];
const GIT_INCLUDE = /^\s*(?:path|excludesfile|attributesfile)\s*=\s*"?([^"#;\r\n]*[^"#;\s])/gim;
/** Git gives up at this depth. */
const MAX_INCLUDES = 10;

/** With `registries`, they are whole, and the stores of registry credentials are shown too. */
export function settingsRules({ registries }: { registries: boolean }): PathRule[] {
  const git = GIT_SETTINGS.map(userPath).flatMap((file) => withIncluded(file));
  const stores = [...REGISTRY_CREDENTIALS.map(userPath), ...(process.env.NETRC ? [process.env.NETRC] : [])];
  return [
    ...rules("read", GIT_FILES.map(userPath)),
    ...rules(registries ? "read" : "scrub", [...registrySettings(), ...git]),
    ...rules(registries ? "read" : "hide", stores),
  ];
}

/** Whether a sandbox with `registries` gets anything that the others do not. */
export function hasRegistryCredentials(): boolean {
  const texts = registrySettings().map((file) => readSmallText(file));
  return (
    texts.some((text) => withoutCredentials(text) !== text) ||
    REGISTRY_CREDENTIALS.map(userPath).some(existsSync) ||
    [...embeddedSecrets(process.env), ...variablesIn(process.env, ["credential"])].length > 0
  );
}

/** The `host:port` of each mirror that those settings name. */
export function configuredMirrors(): string[] {
  const text = registrySettings()
    .map((file) => readSmallText(file))
    .map(withoutCredentials)
    .join("\n");
  const lines = text.replace(/<!--.*?-->|<settings\b[^>]*>/gs, "").split("\n");
  const addresses = lines
    .filter((line) => !/^\s*([#;]|\/\/ )|(?<!go)proxy["']?\s*[=:\s]|author|xmlns/i.test(line))
    .flatMap((line) => line.match(/https?:\/\/[^\s,|;"'<)]+/gi) ?? []);
  return [...new Set(addresses.flatMap(endpointOf))];
}

/** Each password that an address in those settings holds, with the host that follows it. */
export function configuredPasswords(): string[] {
  return (
    registrySettings()
      .map((file) => readSmallText(file))
      .join("\n")
      .match(/(?<=:\/\/[^/\s:@]*:)[^/\s"']+@[\w.-]+/g) ?? []
  );
}

/** The folders on this machine that those settings name as a source of packages. */
export function mirrorFolders(): string[] {
  const text = registrySettings()
    .map((file) => readSmallText(file))
    .join("\n");
  return text.match(/(?<=file:\/\/|^\s*(?:find-links|directory|local-registry)\s*=\s*"?)\/[^\s,|"'<]+/gm) ?? [];
}

/** The certificates that those settings trust. */
export function configuredCertificates(): string[] {
  const text = [...registrySettings(), ...GIT_SETTINGS.map(userPath)].map((file) => readSmallText(file)).join("\n");
  const found = text.matchAll(
    /^\s*(?:ca-?file|cert|(?:ssl)?cainfo|httpsCaFilePath|ssl_verify)\s*[=:\s]\s*"?([~/][^"\r\n]*)/gim,
  );
  return [...found].map(([, path = ""]) => path.trim().replace(/^~(?=\/)/, homedir));
}

function registrySettings(): string[] {
  const moved = variablesIn(process.env, ["file"]).flatMap(({ name, value }) =>
    MOVED_SETTINGS.includes(spellingOf(name)) ? value : [],
  );
  const scripts = userPath(".gradle/init.d");
  return [
    ...REGISTRY_SETTINGS.map(userPath),
    ...entriesOf(scripts).map(({ name }) => join(scripts, name)),
    ...SYSTEM_SETTINGS,
    ...moved,
  ];
}

/** A Git settings file and the files that it names. */
function withIncluded(file: string, depth = MAX_INCLUDES): string[] {
  const named = depth === 0 ? [] : [...readSmallText(file).matchAll(GIT_INCLUDE)];
  const paths = named.map(([, path = ""]) => resolve(dirname(file), path.replace(/^~(?=\/)/, homedir)));
  return isFolder(file) ? [] : [file, ...paths.flatMap((path) => withIncluded(path, depth - 1))];
}

function rules(access: PathRule["access"], paths: string[]): PathRule[] {
  return paths.filter((path) => path.startsWith("/")).map((path) => ({ path, access }));
}
