// Which repositories the server's client may work in.

import { resolve } from "node:path";
import { type HomeSettings, resolveSettingsPath } from "../config/home-settings.ts";
import { locateRepository } from "../git/repository.ts";
import { BelayError, errorCode } from "../model/error.ts";
import { realPath } from "../process/paths.ts";

export interface Reach {
  /** Where the server was started. Relative paths start here. */
  folder: string;
  /** The checkout that the folder is in, which may be a linked worktree. */
  checkout: string | undefined;
  /** The real paths of the main checkouts. */
  scope: string[];
}

export async function findReach(folder: string, settings: HomeSettings): Promise<Reach> {
  const listed = settings.mcp.repositories.map((path) => resolveSettingsPath(settings, path));
  const own = await locateRepository(folder).catch((error: unknown) => {
    if (errorCode(error) !== "not-a-repository") throw error;
  });
  const paths = [...(own ? [own.repository.path] : []), ...listed];
  return {
    folder,
    checkout: own ? realPath(own.checkout.path) : undefined,
    scope: [...new Set(paths.flatMap((path) => realPath(path) ?? []))],
  };
}

/** The folder from which a new task starts. The core judges whether it is in reach. */
export function startingFolder({ folder, checkout, scope }: Reach, repository: string | undefined): string {
  if (repository !== undefined) return resolve(folder, repository);
  if (checkout) return folder;
  const [only, another] = scope;
  if (only && !another) return only;
  const hint = only
    ? `name one of ${scope.join(", ")}.`
    : "the user can list repositories under `mcp.repositories` in Belay's settings.";
  throw new BelayError("not-a-repository", "The server was not started in a repository.", hint, {
    option: only && "repository",
  });
}
