import { join } from "node:path";
import * as z from "zod";
import { branchPattern } from "./branch.ts";
import { parseSettings, readSource, section, shellCommand } from "./settings-file.ts";

const schema = section({
  setup: shellCommand.optional(),
  warm: shellCommand.optional(),
  branch: branchPattern,
  checks: z.record(z.string(), shellCommand).default({}),
});

export type RepositorySettings = z.infer<typeof schema>;

export function repositorySettingsFile(repository: string): string {
  return join(repository, ".belay", "config.yaml");
}

/** A list asks once for each task. The file is read each time, and parsed only if it differs. */
const parsed = new Map<string, { source: string; settings: RepositorySettings }>();

export function readRepositorySettings(repository: string): RepositorySettings {
  const file = repositorySettingsFile(repository);
  const source = readSource(file);
  const known = parsed.get(file);
  const settings = known?.source === source ? known.settings : parseSettings(file, source, schema);
  parsed.set(file, { source, settings });
  return settings;
}
