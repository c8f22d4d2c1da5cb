import { statSync } from "node:fs";
import { homedir } from "node:os";
import { contains, isAccessible } from "../process/paths.ts";
import type { Mount } from "./layout.ts";
import type { Plan } from "./mechanism.ts";
import type { Brief } from "./messages.ts";

/** What the probe must find: every rule in force, and work possible. */
export function briefFor(plan: Plan, mounts: Mount[], rest: Pick<Brief, "env" | "network" | "stay">): Brief {
  const paths = (...wanted: Mount["access"][]): string[] =>
    mounts.filter(({ access }) => wanted.includes(access)).map(({ path }) => path);
  const git = plan.worktree ? ["git", "cat-file", "-e", plan.worktree.base] : ["git", "version"];
  // The names in the folders above the worktree may be listed.
  const isClosed = (path: string): boolean => !contains(path, plan.worktree?.path ?? "") && path !== "/";
  return {
    ...rest,
    // The sandbox is not at fault for what cannot be written outside it either.
    writable: paths("write").filter((path) => isAccessible(path, "write")),
    readOnly: ["/", ...paths("read")],
    hidden: [...paths("hide", "scrub", "copy", "fresh", "reroute"), homedir()].filter(isClosed).flatMap((path) => {
      const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
      return stats ? { path, identity: `${stats.dev}:${stats.ino}` } : [];
    }),
    commands: [git, ...(plan.keychain ? [["/usr/bin/security", "show-keychain-info"]] : [])],
  };
}

/** What a probe with no faults has shown. */
export function proofsOf({ writable, readOnly, hidden, network }: Brief, { keychain }: Plan): string[] {
  return [
    `${writable.length} paths writable`,
    `${readOnly.length} read-only`,
    `${hidden.length} hidden`,
    "Git runs",
    ...(network ? ["the proxy answers", "other ports are closed"] : []),
    ...(keychain ? ["the Keychain answers"] : []),
  ];
}
