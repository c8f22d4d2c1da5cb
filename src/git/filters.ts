import { gitRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

/**
 * The same worktree, with the user's filters started in the main checkout. Git would start them in the worktree, where
 * a command such as `sh scripts/clean.sh` names a file that an agent can write.
 */
export async function withTrustedFilters(worktree: Worktree): Promise<Worktree> {
  const query = ["config", "-z", "--get-regexp", String.raw`^filter\..*\.(clean|smudge|process)$`];
  const settings = (await gitRecords(worktree, query, { accept: [1] })).flatMap((record): [string, string][] => {
    const [, key, command] = /^([^\n]*)\n(.+)$/s.exec(record) ?? [];
    return key && command ? [[key, `cd "$BELAY_CHECKOUT" || exit; ${command}`]] : [];
  });
  const numbered = settings.flatMap(([key, value], n) => [
    [`GIT_CONFIG_KEY_${n}`, key],
    [`GIT_CONFIG_VALUE_${n}`, value],
  ]);
  const env = {
    ...Object.fromEntries(numbered),
    GIT_CONFIG_COUNT: `${settings.length}`,
    BELAY_CHECKOUT: worktree.repository.path,
  };
  return { ...worktree, env };
}
