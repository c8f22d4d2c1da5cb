import { join } from "node:path";
import * as z from "zod";
import { branchPattern } from "./branch.ts";
import { type HomeSettings, keysFor } from "./home-settings.ts";
import { parseSettings, readSource, section, shellCommand, wholeNumber } from "./settings-file.ts";

/** The reference and the JSON Schema are made from this, and from the doc comment of each key. */
export const repositorySettings = section({
  /** A shell command that installs what the checks need. It runs again when a file that it read changes. */
  setup: shellCommand.optional(),
  /** A shell command that fills the compiler's cache once, so that checks build only what changed. */
  warm: shellCommand.optional(),
  /** The name of a task's branch, which may have `{id}`, `{slug}` and `{issue}`. */
  branch: branchPattern,
  /** Shell commands that Belay runs after each completed turn, each under a name. */
  checks: z.record(z.string(), shellCommand).default({}),
  /**
   * How many checks may run at once. Above 1, each has a checkout of its own, and so sees nothing that another one
   * built. This wins over your setting for all repositories.
   */
  maxConcurrentChecks: wholeNumber.optional(),
});

export type RepositorySettings = z.infer<typeof repositorySettings>;
/** What the user's settings can also say. */
type Shared = Pick<RepositorySettings, "branch" | "maxConcurrentChecks">;

export function repositorySettingsFile(repository: string): string {
  return join(repository, ".belay", "config.yaml");
}

/** A list asks once for each task. The file is read each time, and parsed only if it differs. */
const parsed = new Map<string, { source: string; settings: RepositorySettings }>();

export function readRepositorySettings(repository: string): RepositorySettings {
  const file = repositorySettingsFile(repository);
  const source = readSource(file);
  const known = parsed.get(file);
  const settings = known?.source === source ? known.settings : parseSettings(file, source, repositorySettings);
  parsed.set(file, { source, settings });
  return settings;
}

/** The user's setting for the repository wins, then the repository's own, then the user's for all. */
export function sharedSetting<Name extends keyof Shared>(
  home: HomeSettings,
  repository: string,
  name: Name,
): Shared[Name] {
  const own = keysFor(home, repository).map((key): Shared | undefined => home.repositories[key]);
  const general: Shared = home;
  return own.find((each) => each?.[name])?.[name] ?? readRepositorySettings(repository)[name] ?? general[name];
}
