import { type GitPlace, gitRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

type Filter = [key: string, command: string];

/**
 * The same worktree, with the user's filters started in the main checkout. Git would start them in the worktree, where
 * a command such as `sh scripts/clean.sh` names a file that an agent can write.
 */
export async function withTrustedFilters(worktree: Worktree): Promise<Worktree> {
  return { ...worktree, env: startingIn(worktree.repository.path, await filtersOf(worktree.repository)) };
}

export async function filtersOf(place: GitPlace): Promise<Filter[]> {
  const query = ["config", "-z", "--get-regexp", String.raw`^filter\..*\.(clean|smudge|process)$`];
  return (await gitRecords(place, query, { accept: [1] })).flatMap((record): Filter[] => {
    const [, key, command] = /^([^\n]*)\n(.+)$/s.exec(record) ?? [];
    return key && command ? [[key, command]] : [];
  });
}

/** The variables with which Git starts these filters in another folder. */
export function startingIn(folder: string, filters: Filter[]): Record<string, string> {
  const numbered = filters.flatMap(([key, command], n) => [
    [`GIT_CONFIG_KEY_${n}`, key],
    [`GIT_CONFIG_VALUE_${n}`, `cd "$BELAY_CHECKOUT" || exit; ${command}`],
  ]);
  return { ...Object.fromEntries(numbered), GIT_CONFIG_COUNT: `${filters.length}`, BELAY_CHECKOUT: folder };
}
