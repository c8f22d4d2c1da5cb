// What the user's variables name outside a task, which its sandbox must let it reach.

import { existsSync, statSync } from "node:fs";
import { endpointOf } from "../model/sandbox.ts";
import { CERTIFICATE_VARIABLES, pickVariables } from "../process/environment.ts";
import { separateAddresses } from "../secrets/embedded.ts";
import { variablesIn } from "./table.ts";

/** These name folders of projects, of other programs' data, or of credentials. */
const NO_TOOLCHAINS = ["MISE_TRUSTED_CONFIG_PATHS", "XDG_DATA_DIRS", "NETRC"];

/** The `host:port` of each mirror. */
export function mirrorEndpoints(env: NodeJS.ProcessEnv): string[] {
  const addresses = variablesIn(env, ["mirror"]).flatMap(
    ({ value }) => separateAddresses(value).rest.match(/https?:\/\/[^\s,|;]+/gi) ?? [],
  );
  return [...new Set(addresses.flatMap(endpointOf))];
}

/** Certificates, which are no secret wherever they are kept. */
export function certificatePaths(env: NodeJS.ProcessEnv): string[] {
  return Object.values(pickVariables(env, CERTIFICATE_VARIABLES)).flatMap((value) => value.split(":"));
}

/** Toolchains, their settings, and mirrors on the disk. */
export function toolchainPaths(env: NodeJS.ProcessEnv): string[] {
  const listed = variablesIn(env, ["installation", "activated", "search", "file"]).flatMap(({ name, value }) =>
    NO_TOOLCHAINS.includes(name) ? [] : value.split(":"),
  );
  const mirrors = variablesIn(env, ["mirror"]).flatMap(
    ({ value }) => value.match(/(?<=^|[\s,|]|file:\/\/)\/[^\s,|]+/g) ?? [],
  );
  // Only files, since a folder among options may be one to write to.
  const files = variablesIn(env, ["options"])
    .flatMap(({ value }) => value.match(/(?<=^|[\s=:"']|file:\/\/)\/(?!\/)[^\s:,="']+/g) ?? [])
    .filter((path) => existsSync(path) && statSync(path).isFile());
  return [...listed, ...mirrors, ...files].filter((path) => path.startsWith("/"));
}
