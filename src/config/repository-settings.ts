import { join } from "node:path";
import * as z from "zod";
import { branchPattern } from "./branch.ts";
import { readSettingsFile, section, shellCommand } from "./settings-file.ts";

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

export function readRepositorySettings(repository: string): RepositorySettings {
  return readSettingsFile(repositorySettingsFile(repository), schema);
}
