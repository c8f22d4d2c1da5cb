import type { EnvironmentContract } from "../model/manifest.ts";
import { BASE_VARIABLES, NETWORK_VARIABLES } from "../process/environment.ts";
import { Redactor } from "../secrets/redactor.ts";
import { secretValues } from "../secrets/variables.ts";
import type { Profile } from "./profile.ts";

/** The base, the profile's own list, and the names that the user listed. */
export function environmentContract({ environment }: Profile, listed: string[]): EnvironmentContract {
  const bare = (name: string): string => name.replace("*", "");
  return {
    id: environment.id,
    names: [...new Set([...BASE_VARIABLES, ...NETWORK_VARIABLES, ...environment.names.map(bare), ...listed])],
    sensitive: environment.names.filter((name) => name.endsWith("*")).map(bare),
  };
}

/** Redacts the secrets of this process's environment, as a contract sees them. */
export function redactorFor(contract?: Omit<EnvironmentContract, "id">): Redactor {
  return new Redactor(
    secretValues(process.env, { sensitive: contract?.sensitive ?? [], listed: contract?.names ?? [] }),
  );
}
