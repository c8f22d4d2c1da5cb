import { setTimeout as sleep } from "node:timers/promises";
import { BelayError } from "../../model/error.ts";
import type { Reference } from "../forge.ts";
import { type Connection, pullPath, repoPath } from "./connection.ts";
import * as schemas from "./schemas.ts";

const WAITS_MS = [250, 500, 1000, 2000, 4000];

export async function merge(
  { api, signal }: Connection,
  request: Reference,
  { head, squash }: { head: string; squash: boolean },
): Promise<void> {
  const style = squash ? "squash" : usualStyle(await api.get(repoPath(request.project), schemas.repository));
  // Gitea puts off the conflict check of an idle request until someone looks at it.
  await api.get(pullPath(request), schemas.pull);
  for (const waitMs of [0, ...WAITS_MS]) {
    await sleep(waitMs, undefined, { signal });
    try {
      await api.write("POST", `${pullPath(request)}/merge`, { Do: style, head_commit_id: head, force_merge: false });
      return;
    } catch (error) {
      // It says the same while it checks for conflicts, and once it has found some.
      if (!(error instanceof BelayError && /try again later/i.test(error.message))) throw error;
    }
  }
  throw api.refusal("the pull request has conflicts, or is still being checked for them");
}

/** A project can forbid its own default. */
function usualStyle(repository: schemas.Repository): string {
  const styles = {
    merge: repository.allow_merge_commits,
    squash: repository.allow_squash_merge,
    rebase: repository.allow_rebase,
    "rebase-merge": repository.allow_rebase_explicit,
    "fast-forward-only": repository.allow_fast_forward_only_merge,
  };
  const allowed = Object.entries(styles).flatMap(([style, isAllowed]) => (isAllowed ? style : []));
  return allowed.find((style) => style === repository.default_merge_style) ?? allowed[0] ?? "merge";
}
