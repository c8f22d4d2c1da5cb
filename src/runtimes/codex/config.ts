import * as z from "zod";
import { NETWORK_VARIABLES } from "../../process/environment.ts";
import type { LaunchContext } from "../adapter.ts";
import { sensitiveNames } from "../variables.ts";
import { anyObject, maybe, text } from "../wire.ts";
import { OPENING, WORKING, WORKING_DEFINITION } from "./permissions.ts";

/** What Belay needs of the user's settings, as Codex has merged them. The rest may hold secrets, and is not kept. */
export const configReply = z.object({
  config: z.object({
    model: text,
    model_provider: text,
    cli_auth_credentials_store: text,
    mcp_servers: maybe(z.record(z.string(), z.object({ command: text, env_vars: maybe(z.array(z.unknown())) }))),
    model_providers: maybe(z.record(z.string(), z.object({ env_key: text }))),
    projects: maybe(z.record(z.string(), z.object({ trust_level: text }))),
    shell_environment_policy: maybe(z.object({ set: maybe(anyObject) })),
  }),
});
export type UserConfig = z.infer<typeof configReply>["config"];

/** Laid over the user's settings for one thread. Dotted keys leave the settings beside them alone. */
export function threadConfig(
  user: UserConfig,
  { env, profile, readOnly, sandboxed, cwd, repository }: LaunchContext,
): Record<string, unknown> {
  const providerKeys = Object.values(user.model_providers ?? {}).flatMap(({ env_key }) => env_key ?? []);
  const keys = [...sensitiveNames(profile.environment.names), ...providerKeys];
  const project = user.projects?.[repository ?? ""];
  return {
    // A worktree is a repository of its own, so it is told what the user decided for theirs.
    ...(project?.trust_level && { projects: { [cwd]: project } }),
    [`permissions.${WORKING.id}`]: WORKING_DEFINITION,
    // For a subscriber, Codex loads these settings again before each turn, and refuses profiles with no default.
    default_permissions: OPENING.id,
    "shell_environment_policy.set": {
      // Commands run in a login shell, which on some systems forgets the PATH that setup and checks have.
      PATH: env.PATH,
      // Blanked, because a list of exclusions would replace the user's own.
      ...Object.fromEntries(keys.filter((name) => name in env).map((name) => [name, ""])),
      ...user.shell_environment_policy?.set,
    },
    ...(sandboxed && serverVariables(user)),
    // Memories are made later from stored conversations, and would carry this one into every other.
    ...(sandboxed && { "memories.generate_memories": false }),
    // Otherwise a turn waits for ever for a model server that is down.
    "features.unbounded_connection_retries": false,
    "features.default_mode_request_user_input": !readOnly,
    // The warning would be about the line above, which the user did not write.
    suppress_unstable_features_warning: true,
    "tools.update_plan.enabled": true,
    ...(readOnly && { "features.apps": false, web_search: "disabled" }),
  };
}

/** Codex gives a tool server few variables. In a sandbox it also needs those that lead to the proxy and the cache. */
function serverVariables({ mcp_servers: servers = {} }: UserConfig): Record<string, unknown> {
  const needed = [
    ...NETWORK_VARIABLES,
    "NODE_USE_ENV_PROXY",
    "npm_config_cache",
    "XDG_CACHE_HOME",
    "MISE_TRUSTED_CONFIG_PATHS",
  ];
  const local = Object.entries(servers).filter(([name, { command }]) => command && !name.includes("."));
  return Object.fromEntries(
    local.map(([name, { env_vars = [] }]) => [`mcp_servers.${name}.env_vars`, [...env_vars, ...needed]]),
  );
}
