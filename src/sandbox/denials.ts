import { homedir } from "node:os";
import { dirname, relative, resolve } from "node:path";
import type { Worktree } from "../git/worktree.ts";
import type { Blocked, NetworkMode } from "../model/sandbox.ts";
import { contains, realPath } from "../process/paths.ts";
import { FIRST_USER_PORT } from "./hosts.ts";
import { isExposed, type Mount, mountOver, placeOf } from "./layout.ts";

const SCANNED = 16 * 1024;
const UNWRITABLE = /read-only file system|EROFS|operation not permitted|EPERM/i;
const UNREADABLE =
  /no such file|ENOENT|(cannot|can't|could not) (find|open|read)|not found|does not exist|bad interpreter|operation not permitted|EPERM/i;
const REFUSED = /refused|couldn't connect/i;
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|::1\]?)(?::|.{0,24}? port )(\d{2,5})/;
const NO_ROUTE = /EAI_AGAIN|ENETUNREACH|temporary failure in name resolution|network is unreachable/i;

const PATH = /(?<![\w.~/])(?:file:\/\/|~|\.\.)?\/[^\s'"`‘’:,()]+/g;

interface Enforced {
  mounts: Mount[];
  network: NetworkMode;
  worktree: Pick<Worktree, "path" | "repository"> | null;
}

/** The kernel tells only the program what it denied, so this reads the program's complaints. It can miss some. */
export function findDenials(output: string, enforced: Enforced): Blocked[] {
  return output
    .slice(-SCANNED)
    .split("\n")
    .flatMap((line) => deniedPath(line, enforced) ?? (enforced.network === "host" ? [] : deniedConnection(line)));
}

function deniedPath(line: string, enforced: Enforced): Blocked | undefined {
  if (!UNWRITABLE.test(line) && !UNREADABLE.test(line)) return undefined;
  // The last, because a shell names itself first.
  const written = line.match(PATH)?.at(-1);
  if (!written) return undefined;
  const spelled = written.replace(/^file:\/\/|\.$/g, "").replace(/^~/, homedir);
  const path = resolve(enforced.worktree?.path ?? "/", spelled);
  const unread = UNREADABLE.test(line) && deniedRead(path, enforced);
  if (unread) return unread;
  if (!UNWRITABLE.test(line) || mountOver(enforced.mounts, placeOf(path)).access === "write") return undefined;
  const hint = /\/\.git(\/|$)/.test(path)
    ? "no setting allows it: the repository is out of a sandbox's reach, and Belay does the committing."
    : "`sandbox.writePaths` allows it, or `statePaths` if it is a runtime's own folder.";
  return { what: `writing ${path}`, hint };
}

function deniedRead(named: string, { mounts, worktree }: Enforced): Blocked | undefined {
  const checkout = worktree?.repository.path;
  const isBeside = worktree && checkout && contains(dirname(worktree.path), named) && !contains(worktree.path, named);
  const path = realPath(isBeside ? resolve(checkout, relative(worktree.path, named)) : named);
  if (!path || /^\/(proc|dev)\//.test(path)) return undefined;
  const mount = mountOver(mounts, path);
  const what = `reading ${path}`;
  if (isBeside && isExposed(mount))
    return { what, hint: "a worktree has no folders beside it on this machine, so name it by its absolute path." };
  if (isExposed(mount) || [mount.source, ...(mount.overlay?.lowers ?? [])].includes(mount.path)) return undefined;
  if (!checkout || !contains(checkout, path)) return { what, hint: "`sandbox.readPaths` allows it." };
  const hint =
    "a task never sees your checkout. Use a path in the worktree, or list an ignored file in .worktreeinclude.";
  return { what, hint };
}

function deniedConnection(line: string): Blocked[] {
  const port = REFUSED.test(line) && LOOPBACK_PORT.exec(line)?.[1];
  if (port) {
    const fix =
      Number(port) < FIRST_USER_PORT
        ? `move it to a port from ${FIRST_USER_PORT} up, and add that`
        : `add localhost:${port}`;
    const hint = `if that is a service of this machine, ${fix} to \`sandbox.allowHosts\`.`;
    return [{ what: `connecting to localhost:${port}`, hint }];
  }
  const hint = "have the program use HTTPS_PROXY, or set `sandbox.network: host`.";
  return NO_ROUTE.test(line) ? [{ what: "a connection that did not go through the proxy", hint }] : [];
}
