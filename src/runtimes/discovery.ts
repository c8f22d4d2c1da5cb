import { delimiter, resolve } from "node:path";
import which from "which";
import { tokenVariables } from "../config/forges.ts";
import { type HomeSettings, type RuntimeSettings, resolveSettingsPath } from "../config/home-settings.ts";
import { BelayError } from "../model/error.ts";
import type { Launcher } from "../model/manifest.ts";
import { variablesOf } from "../model/tool-server.ts";
import { environmentContract } from "./environment.ts";
import { referredVariables } from "./needs.ts";
import type { Profile } from "./profile.ts";
import { BUILT_IN_PROFILES, builtInProfile, profileFor, profileOf, shortName } from "./registry.ts";

/** A profile with the user's settings applied. */
export interface Runtime {
  profile: Profile;
  command: string;
  /** The user's own. */
  args: string[];
  env: string[];
  statePaths: string[];
  /** Null if it is not installed. */
  executable: string | null;
}

/** The built-in runtimes, then the user's own. */
export function knownRuntimes(settings: HomeSettings): Runtime[] {
  const entries = new Map<string, RuntimeSettings | undefined>(BUILT_IN_PROFILES.map(({ id }) => [id, undefined]));
  for (const [name, entry] of Object.entries(settings.runtimes)) {
    if (!builtInProfile(name) && !(entry.adapter && entry.command)) {
      const message = `${settings.file}: runtimes.${name} is not built in, so it needs an adapter and a command.`;
      throw new BelayError("invalid-settings", message, "add `adapter: acp-stdio` and `command`. Neither is guessed.");
    }
    if (entry.adapter && entry.adapter !== profileOf(name).adapter) {
      const message = `${settings.file}: runtimes.${name} is built in, and has an adapter of its own.`;
      throw new BelayError("invalid-settings", message, "remove `adapter`, or give your agent another id.");
    }
    entries.set(profileOf(name).id, entry);
  }
  // A relative entry on PATH would find a program that the repository supplies.
  const path = searchPath().join(delimiter) || "/dev/null";
  return [...entries].map(([id, entry]) => {
    const profile = profileOf(id);
    const written = entry?.command ?? profile.command;
    const command = written.includes("/") ? resolveSettingsPath(settings, written) : written;
    const executable = which.sync(command, { path, nothrow: true });
    const statePaths = (entry?.statePaths ?? []).map((each) => resolveSettingsPath(settings, each));
    return {
      profile,
      command,
      args: entry?.args ?? [],
      env: entry?.env ?? [],
      statePaths,
      executable,
    };
  });
}

/** The runtime that was asked for, else the default, else the only one installed. Never a stand-in for another. */
export function chooseRuntime(settings: HomeSettings, name = settings.defaultRuntime): Runtime {
  const known = knownRuntimes(settings);
  const names = (runtimes: Runtime[]): string => runtimes.map(({ profile }) => shortName(profile.id)).join(", ");
  if (name !== undefined) {
    const runtime = known.find(({ profile }) => profile.id.toLowerCase() === profileOf(name).id.toLowerCase());
    if (runtime) return runtime;
    const hint = `choose one of: ${names(known)}. Any other ACP agent can be added under \`runtimes\` in ${settings.file}.`;
    throw new BelayError("unknown-runtime", `There is no runtime "${name}".`, hint);
  }
  const installed = known.filter(({ executable }) => executable);
  if (installed.length > 1) {
    const hint = `set \`defaultRuntime\` in ${settings.file}, or choose one.`;
    throw new BelayError("runtime-required", `Several runtimes are installed: ${names(installed)}.`, hint, {
      option: "runtime",
    });
  }
  if (installed[0]) return installed[0];
  const hint = "`belay doctor` says how to install one, and `belay demo` needs none.";
  throw new BelayError("runtime-required", `No agent is installed. Belay looked for: ${names(known)}.`, hint);
}

interface Use {
  /** The main checkout, for a launch in a repository. */
  repository?: string | undefined;
  /** The variables that the user added for that repository. */
  listed?: string[];
  readOnlyTurn?: { sandboxed: boolean } | undefined;
}

export function launcherFor(
  runtime: Runtime,
  settings: HomeSettings,
  { repository, listed = [], readOnlyTurn }: Use,
): Launcher {
  const { profile, command, args, executable, statePaths } = runtime;
  if (!executable) {
    const where = command.includes("/")
      ? "is not an executable file"
      : `is not on PATH (${searchPath().join(delimiter)})`;
    const hint = `${profile.install}, or put \`runtimes: { ${shortName(profile.id)}: { command: /its/full/path } }\` in ${settings.file}.`;
    throw new BelayError("runtime-missing", `${profile.label} needs the program ${command}, which ${where}.`, hint);
  }
  const held = settings.toolServers.flatMap(variablesOf);
  const withheld = tokenVariables(settings.forges);
  const referred = referredVariables(profile.id, statePaths, repository).filter(
    (name) => ![...held, ...withheld].includes(name),
  );
  const environment = { ...environmentContract(profile, [...referred, ...runtime.env, ...listed], held), withheld };
  const readOnly = readOnlyTurn !== undefined;
  const ownSandbox = (readOnlyTurn?.sandboxed === false && profile.readOnly?.ownSandbox) || [];
  return {
    runtime: profile.id,
    adapter: profile.adapter,
    executable: resolve(executable),
    // The user's arguments go first, so that none of those that make the agent ask can be left out.
    args: [...args, ...ownSandbox, ...profileFor({ runtime: profile.id, readOnly }).args],
    environment,
    statePaths,
    readOnly,
  };
}

function searchPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/"));
}
