import { embeddedSecrets } from "../environment/credentials.ts";
import { kindOf } from "../environment/table.ts";
import type { EnvironmentContract } from "../model/manifest.ts";
import { BASE_VARIABLES, NETWORK_VARIABLES } from "../process/environment.ts";
import { Redactor } from "../secrets/redactor.ts";
import { secretValues } from "../secrets/variables.ts";
import type { Profile } from "./profile.ts";
import { bareName, isProviderSetting, sensitiveNames } from "./variables.ts";

/** The base, the profile's own list less what tool servers hold, and the names that the user listed. */
export function environmentContract(
  { environment }: Profile,
  listed: string[],
  held: string[] = [],
): EnvironmentContract {
  const own = environment.names.map(bareName).filter((name) => !held.includes(name));
  return {
    id: environment.id,
    names: [...new Set([...BASE_VARIABLES, ...NETWORK_VARIABLES, ...own, ...listed])],
    sensitive: [...new Set([...sensitiveNames(environment.names), ...held])],
  };
}

/** Redacts the secrets of this process's environment, as a contract sees them. */
export function redactorFor(contract?: Omit<EnvironmentContract, "id">): Redactor {
  const { names = [], sensitive: passed = [], withheld = [] } = contract ?? {};
  const sensitive = [...passed, ...withheld];
  // A model's id or a toolchain's version looks like a token, and is known to be none.
  const listed = names.filter((name) => !isProviderSetting(name) && !kindOf(name));
  return new Redactor([...secretValues(process.env, { sensitive, listed }), ...embeddedSecrets(process.env)]);
}
