import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../../../model/json.ts";
import { readSettingsText, type Variables } from "../../footprint.ts";
import { claudePlaces } from "./claude-places.ts";

const anything = z.unknown().optional();
const servers = z.object({ mcpServers: anything });
const state = servers.extend({ projects: z.record(z.string(), servers).catch({}) });
const commands = z.object({ hooks: anything, apiKeyHelper: anything, awsAuthRefresh: anything });
const installed = z.object({ plugins: z.record(z.string(), z.array(z.object({ installPath: z.string() }))) });

/**
 * The parts of Claude's files in which it fills in variables. The rest also holds other projects' servers, old
 * prompts and approved commands, and a variable that those mention is none of this task's business.
 */
export function claudeDefinitions(env: Variables, repository: string | undefined): string {
  const { folder, stateFile, olderStateFile } = claudePlaces(env);
  const read = <T>(file: string, schema: z.ZodType<T>): T | undefined =>
    schema.safeParse(parseJson(readSettingsText([file]))).data;
  const own = read(olderStateFile, state) ?? read(stateFile, state);
  const plugins = Object.values(read(join(folder, "plugins", "installed_plugins.json"), installed)?.plugins ?? {});
  return [
    JSON.stringify([own?.mcpServers, own?.projects[repository ?? ""], read(join(folder, "settings.json"), commands)]),
    readSettingsText(plugins.flat().map(({ installPath }) => join(installPath, ".mcp.json"))),
  ].join("\n");
}
