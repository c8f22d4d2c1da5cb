import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../../../model/json.ts";
import { writeNote } from "../../../process/note.ts";
import { readSettingsText, type Variables } from "../../footprint.ts";
import { claudePlaces, memoryOf } from "./claude-places.ts";

const anything = z.unknown().optional();
const servers = z.object({ mcpServers: anything });
const names = z.array(z.string()).optional().catch(undefined);
const project = servers.extend({
  enabledMcpjsonServers: names,
  disabledMcpjsonServers: names,
  disabledMcpServers: names,
});
const state = servers.extend({ projects: z.record(z.string(), project).catch({}) });
const memory = z.object({ autoMemoryDirectory: z.string() });
const commands = z.object({ hooks: anything, apiKeyHelper: anything, awsAuthRefresh: anything });
const installed = z.object({ plugins: z.record(z.string(), z.array(z.object({ installPath: z.string() }))) });

/**
 * The parts of Claude's files in which it fills in variables. The rest also holds other projects' servers, old
 * prompts and approved commands, and a variable that those mention is none of this task's business.
 */
export function claudeDefinitions(env: Variables, repository: string | undefined): string {
  const { folder, stateFile, olderStateFile } = claudePlaces(env);
  const own = read(olderStateFile, state) ?? read(stateFile, state);
  const plugins = Object.values(read(join(folder, "plugins", "installed_plugins.json"), installed)?.plugins ?? {});
  return [
    JSON.stringify([own?.mcpServers, own?.projects[repository ?? ""], read(join(folder, "settings.json"), commands)]),
    readSettingsText(plugins.flat().map(({ installPath }) => join(installPath, ".mcp.json"))),
  ].join("\n");
}

/** Claude knows a project by its repository, and a worktree is another. These options give it what it has in the user's. */
export function projectOptions(
  env: Variables,
  repository: string,
  scratch: string,
): { disallowedTools: string[] } & Record<string, unknown> {
  const { folder, stateFile, olderStateFile } = claudePlaces(env);
  const own = (read(olderStateFile, state) ?? read(stateFile, state))?.projects[repository];
  const { mcpServers, disabledMcpServers = [], ...approved } = own ?? {};
  const autoMemoryDirectory =
    read(join(folder, "settings.json"), memory)?.autoMemoryDirectory ?? memoryOf(folder, repository);
  // In a file, because a server's entry may hold a key, and other users can read a command line.
  const file = join(scratch, "project-servers.json");
  const hasServers = Object.keys(mcpServers ?? {}).length > 0;
  if (hasServers) writeNote(file, { mcpServers });
  return {
    settings: { ...approved, autoMemoryDirectory },
    disallowedTools: disabledMcpServers.map((name) => `mcp__${name}`),
    ...(hasServers && { extraArgs: { "mcp-config": file } }),
  };
}

function read<T>(file: string, schema: z.ZodType<T>): T | undefined {
  return schema.safeParse(parseJson(readSettingsText([file]))).data;
}
