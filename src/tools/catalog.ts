import { isAbsolute } from "node:path";
import which from "which";
import { type HomeSettings, resolveSettingsPath } from "../config/home-settings.ts";
import { BelayError } from "../model/error.ts";
import type { Launcher } from "../model/manifest.ts";
import type { ToolServer } from "../model/tool-server.ts";
import { isWithin } from "../process/paths.ts";
import { profileOf, shortName } from "../runtimes/registry.ts";
import { searchPath } from "./search-path.ts";

/** The user's servers, each command as a full path outside the folders that agents write to. */
export function locateServers(settings: HomeSettings, agentFolders: string[]): ToolServer[] {
  return settings.toolServers.map((server) => {
    if (server.transport !== "stdio") return server;
    const written = server.command.includes("/") ? resolveSettingsPath(settings, server.command) : server.command;
    const command = which.sync(written, { path: searchPath(agentFolders), nothrow: true });
    const exposed = [command ?? "", ...server.args.map((arg) => arg.replace(/^-[\w-]+=/, ""))].find(
      (path) => isAbsolute(path) && isWithin(agentFolders, path),
    );
    if (exposed) {
      throw new BelayError(
        "tool-server-missing",
        `Tool server "${server.name}" cannot be started with your rights: ${exposed} is where agents can write.`,
        `point \`toolServers.${server.name}\` in ${settings.file} at your own copy, outside any runtime's state and \`writePaths\`.`,
      );
    }
    if (command) return { ...server, command };
    const fault = written.includes("/") ? "is no executable file" : "is not on PATH";
    throw new BelayError(
      "tool-server-missing",
      `Tool server "${server.name}" cannot be started: ${written} ${fault}.`,
      `install it, or set \`toolServers.${server.name}.command\` in ${settings.file} to the full path of your own copy.`,
    );
  });
}

/** Without a variable that it would otherwise get, an agent may be signed out, or use another account. */
export function warnOfWithheld({ runtime, environment }: Launcher): string[] {
  const profile = profileOf(runtime);
  const withheld = profile.environment.names
    .map((name) => name.replace("*", ""))
    .filter((name) => name in process.env && !environment.names.includes(name));
  if (withheld.length === 0) return [];
  const fix = `To give it to both, list it under \`runtimes.${shortName(runtime)}.env\` too.`;
  return [`${profile.label} does not get what a tool server lists: ${withheld.join(", ")}. ${fix}`];
}
