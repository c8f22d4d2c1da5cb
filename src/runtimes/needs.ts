import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import type { Launcher } from "../model/manifest.ts";
import { endpointOf, type PathRule, type RuntimeNeeds } from "../model/sandbox.ts";
import { pickVariables } from "../process/environment.ts";
import { contains } from "../process/paths.ts";
import { type Footprint, inHome, readSettingsText, stateFolder, type Work } from "./footprint.ts";
import { MODEL_HOSTS } from "./model-hosts.ts";
import { linksAt, programsNamedIn, textsNamedIn } from "./named-files.ts";
import { variablesNamedIn, withVariablesFilled } from "./references.ts";
import { BUILT_IN_PROFILES, profileOf } from "./registry.ts";
import { AWS, bareName, GOOGLE } from "./variables.ts";

/** Where agents with no profile usually keep a sign-in. */
const OTHER_AGENTS = [".config/goose", ".config/github-copilot"];

/** In any agent's state, what has such a name is taken to start programs, or to give orders, on a later day. */
const STARTS_PROGRAMS =
  /^(\.env|(managed[_-])?(settings|config|hooks|mcp|requirements|trusted)[\w.-]*\.(jsonc?|toml|ya?ml)|[A-Z][\w.]*\.md|bin|scripts|hooks|(installed-)?plugins|extensions|commands|skills|agents|rules|prompts|policies|workflows|packages|node_modules|\.git)$|\.(sh|bash|zsh|py|rb|[cm]?[jt]s)$/;

/** Settings hold the addresses of tool servers and telemetry too, so only a model's own keys and variables count. */
const ENDPOINT =
  /\b(?:[a-z_]*base_?(?:url|URL|Url)|api_?[bB]ase|(?:ANTHROPIC|AWS|AZURE|GEMINI|GOOGLE|GROK|OLLAMA|OPENAI|XAI)_\w*(?:URL|BASE|ENDPOINT|HOST)\w*)["']?\s*[:=]\s*["']?(https?:\/\/[^\s"']+)/g;
/** Variables reach an agent by name, so there a vendor's name is not needed. */
const ENDPOINT_VARIABLE = /^(?!OTEL_)\w*(?:BASE_?URL|API_BASE|ENDPOINT)=(https?:\/\/\S+)/gm;
const CREDENTIAL_FILE = /^\w+_(?:FILE|CREDENTIALS)=(\/.*)$/gm;
/** Files that a runtime needs in order to reach its model, and those of them that nothing else may read. */
const MODEL_FILE =
  /^\w+_(?:CLIENT_CERT|CLIENT_KEY|CA_CERTIFICATE|(?:IDENTITY|FEDERATED)_TOKEN_FILE|MODELS_PATH)=(\/.*)$/gm;
const MODEL_SECRETS = ["CLAUDE_CODE_CLIENT_KEY", "ANTHROPIC_IDENTITY_TOKEN_FILE", "OPENAI_IDENTITY_TOKEN_FILE"];

const CLOUDS = [
  {
    inUse: /USE_(BEDROCK|MANTLE|ANTHROPIC_AWS)["']?\s*[:=]\s*["']?(1|true)|amazon-bedrock/i,
    read: [".aws"],
    write: [".aws/sso/cache"],
    variables: AWS.map(bareName),
    hosts: ["*.amazonaws.com"],
  },
  {
    inUse:
      /USE_(VERTEX(AI)?|ANTHROPIC_GOOGLE_CLOUD)["']?\s*[:=]\s*["']?(1|true)|google-vertex|"selectedType"\s*:\s*"vertex-ai"/i,
    read: [".config/gcloud/application_default_credentials.json"],
    write: [],
    variables: GOOGLE.map(bareName),
    hosts: ["*.googleapis.com"],
  },
];

/** The state of the built-in runtimes, both where it is by default and where variables have moved it. */
export function knownStatePaths(): string[] {
  const own = BUILT_IN_PROFILES.flatMap(({ footprint }) =>
    [{}, process.env].flatMap((env) => footprint?.(env).own ?? []),
  );
  const outermost = own.filter(({ path }) => !own.some((other) => path.startsWith(`${other.path}/`)));
  const secrets = Object.values(pickVariables(process.env, MODEL_SECRETS)).filter((path) => path.startsWith("/"));
  return [...new Set([...outermost.map(({ path }) => path), ...secrets, ...OTHER_AGENTS.map((name) => inHome(name))])];
}

/**
 * The variables that the user's own settings for a runtime refer to, by name or by choosing a cloud. A repository's
 * settings have no such say.
 */
export function referredVariables(runtime: string, statePaths: string[], repository: string | undefined): string[] {
  const footprint = profileOf(runtime).footprint?.(process.env) ?? genericFootprint(statePaths);
  const { definitions, settings, references, clouds } = footprint;
  const text = definitions?.(repository) ?? readSettingsText(settings);
  const inUse = clouds ? CLOUDS.filter((cloud) => cloud.inUse.test(text)) : [];
  return [...variablesNamedIn(text, references), ...inUse.flatMap(({ variables }) => variables)];
}

/** `repositoryNames` are the variables that the user listed for the project's own use. */
export function needsOf(launcher: Launcher, repositoryNames: string[], work?: Work): RuntimeNeeds {
  const env = pickVariables(process.env, launcher.environment.names);
  const known = profileOf(launcher.runtime).footprint?.(env, work);
  const footprint = known ?? genericFootprint(launcher.statePaths);
  const { settings, variableFiles = [], borrows = [], hosts, backgroundHosts = [], keychain = false } = footprint;
  const own = [...footprint.own, ...(known ? launcher.statePaths.flatMap((path) => stateFolder(path)) : [])];
  const variables = Object.entries(env).flatMap(([name, value]) =>
    repositoryNames.includes(name) ? [] : `${name}=${value}`,
  );
  const setUp = [...variables, withVariablesFilled(readSettingsText([...settings, ...variableFiles]), env)].join("\n");
  const endpoints = [...variables.join("\n").matchAll(ENDPOINT_VARIABLE), ...setUp.matchAll(ENDPOINT)];
  const clouds = footprint.clouds ? CLOUDS.filter(({ inUse }) => inUse.test(setUp)) : [];
  const cloudFiles = [...setUp.matchAll(CREDENTIAL_FILE)].flatMap(([line, path = ""]) =>
    clouds.some((cloud) => cloud.variables.some((name) => line.startsWith(`${name}=`))) ? path : [],
  );
  const modelFiles = [...variables.join("\n").matchAll(MODEL_FILE)].map(([, path = ""]) => path);
  const definitions = footprint.definitions?.(work?.repository) ?? readSettingsText(settings);
  const guards = own.flatMap(({ path, access }) => (access === "write" ? programsIn(path, own) : []));
  const shared = [...borrows, inHome(".agents")];
  // An agent could have planted a link under a name that is guarded only once it exists.
  const linking = [
    ...own.filter(({ access }) => access === "guard" || access === "read").map(({ path }) => path),
    ...shared,
  ];
  const read = [
    ...shared,
    ...linking.flatMap((path) => linksAt(path)),
    ...textsNamedIn(`${definitions}\n${readSettingsText(footprint.instructions ?? [])}`),
    ...settings.filter((path) => !own.some((rule) => contains(rule.path, path))),
    ...modelFiles,
    ...cloudFiles,
    ...clouds.flatMap((cloud) => cloud.read.map((name) => inHome(name))),
  ];
  const written = clouds.flatMap((cloud) => cloud.write.map((name) => inHome(name))).filter(existsSync);
  return {
    paths: [
      ...read.map((path): PathRule => ({ path, access: "read" })),
      ...written.flatMap((path) => stateFolder(path)),
      ...own,
      ...guards,
      ...variableFiles
        .filter((file) => /_proxy\b/i.test(readSettingsText([file])))
        .map((path): PathRule => ({ path, access: "reroute" })),
    ],
    endpoints: [...new Set(endpoints.flatMap(([, url = ""]) => endpointOf(url)))],
    ownHosts: [...hosts, ...clouds.flatMap((cloud) => cloud.hosts)],
    backgroundHosts,
    keychain,
    preferences: footprint.preferences ?? [],
    programs: programsNamedIn(definitions),
  };
}

/** Nothing is known of it, so only the commonest names are protected before they exist. */
function genericFootprint(statePaths: string[]): Footprint {
  const folders = statePaths.filter((path) => (existsSync(path) ? statSync(path).isDirectory() : extname(path) === ""));
  const variableFiles = folders.map((folder) => join(folder, ".env"));
  const isShared = (path: string): boolean => folders.some((folder) => contains(folder, path));
  // It may share a built-in runtime's folder, as Codex's ACP adapter does.
  const footprints = BUILT_IN_PROFILES.flatMap(({ footprint }) => footprint?.(process.env) ?? []).filter(({ own }) =>
    own.some(({ path }) => isShared(path)),
  );
  const builtIn = footprints.flatMap(({ own }) => own).filter(({ path }) => isShared(path));
  const guessed = [
    ...statePaths.flatMap((path) =>
      stateFolder(
        path,
        folders.includes(path)
          ? ["settings.json", memoryFileOf(path), "hooks/", "extensions/", "skills/", "commands/"]
          : [],
      ),
    ),
    // An empty one would hide the `.env` in the user's home from some agents.
    ...variableFiles.map((path): PathRule => ({ path, access: "guard", keepMissing: true })),
  ];
  return {
    own: [...guessed.filter(({ path }) => !builtIn.some((rule) => rule.path === path)), ...builtIn],
    settings: [
      ...folders.map((folder) => join(folder, "settings.json")),
      ...footprints.flatMap(({ settings }) => settings.filter(isShared)),
    ],
    variableFiles,
    hosts: MODEL_HOSTS,
    backgroundHosts: footprints.flatMap(({ backgroundHosts = [] }) => backgroundHosts),
    clouds: true,
  };
}

/** By custom, `~/.name` has `NAME.md`. */
function memoryFileOf(folder: string): string {
  return `${basename(folder).replace(/^\./, "").toUpperCase()}.md`;
}

function programsIn(folder: string, declared: PathRule[]): PathRule[] {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names
    .filter((name) => STARTS_PROGRAMS.test(name))
    .map((name): PathRule => ({ path: join(folder, name), access: "guard" }))
    .filter(({ path }) => !declared.some((rule) => rule.path === path));
}
