import { join } from "node:path";
import * as z from "zod";
import { readSettingsFile, section } from "./settings-file.ts";

const command = z.string().trim().min(1, "must not be empty.");

const schema = section({
  setup: command.optional(),
  checks: z.record(z.string(), command).default({}),
});

export type RepositorySettings = z.infer<typeof schema>;

export function repositorySettingsFile(repository: string): string {
  return join(repository, ".belay", "config.yaml");
}

export function readRepositorySettings(repository: string): RepositorySettings {
  return readSettingsFile(repositorySettingsFile(repository), schema);
}
