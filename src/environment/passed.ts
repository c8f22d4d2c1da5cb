import { BASE_VARIABLES, NETWORK_VARIABLES, pickVariables } from "../process/environment.ts";
import { type Relocation, relocate } from "./checkout.ts";
import { withoutCredentials } from "./credentials.ts";
import { harmlessNodeOptions } from "./node-options.ts";
import { valuesOf, variablesIn } from "./table.ts";

/** What the project's own commands get of this process's variables. The `listed` ones are passed whole. */
export function projectVariables(listed: string[], { credentials = false } = {}): Record<string, string> {
  const shared = variablesIn(process.env).flatMap((variable) =>
    credentials ? variable : (withoutCredentials(variable, process.env) ?? []),
  );
  return { ...valuesOf(shared), ...pickVariables(process.env, [...BASE_VARIABLES, ...NETWORK_VARIABLES, ...listed]) };
}

/** What an agent or a tool server gets, and hands down to its commands. */
export function programVariables(listed: string[], relocation?: Relocation): Record<string, string> {
  const env = projectVariables(listed);
  if (env.NODE_OPTIONS && !listed.includes("NODE_OPTIONS")) env.NODE_OPTIONS = harmlessNodeOptions(env.NODE_OPTIONS);
  // The sandbox's own programs start with this too, and must load no library that an agent wrote.
  return relocation ? { ...relocate(env, relocation), ...pickVariables(env, ["LD_LIBRARY_PATH"]) } : env;
}
