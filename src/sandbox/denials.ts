import { existsSync } from "node:fs";
import type { Blocked, NetworkMode } from "../model/sandbox.ts";
import { FIRST_USER_PORT } from "./hosts.ts";
import { isExposed, type Mount, mountOver } from "./layout.ts";

const SCANNED = 16 * 1024;
const UNWRITABLE = /read-only file system|EROFS|operation not permitted|EPERM/i;
const UNREADABLE = /no such file|ENOENT|cannot find module|operation not permitted|EPERM/i;
const REFUSED = /refused|couldn't connect/i;
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|::1\]?)(?::|.{0,24}? port )(\d{2,5})/;
const NO_ROUTE = /EAI_AGAIN|ENETUNREACH|temporary failure in name resolution|network is unreachable/i;

/** The kernel tells only the program what it denied, so this reads the program's complaints. It can miss some. */
export function findDenials(output: string, mounts: Mount[], network: NetworkMode): Blocked[] {
  return output
    .slice(-SCANNED)
    .split("\n")
    .flatMap((line) => deniedPath(line, mounts) ?? (network === "host" ? [] : deniedConnection(line)));
}

function deniedPath(line: string, mounts: Mount[]): Blocked | undefined {
  if (!UNWRITABLE.test(line) && !UNREADABLE.test(line)) return undefined;
  // The last, because a shell names itself first.
  const path = line.match(/(?<![\w.~/])\/[^\s'"`‘’:,()]+/g)?.at(-1);
  if (!path) return undefined;
  const mount = mountOver(mounts, path);
  if (UNWRITABLE.test(line) && mount.access !== "write") {
    const hint = /\/\.git(\/|$)/.test(path)
      ? "no setting allows it: the repository is out of a sandbox's reach, and Belay does the committing."
      : "`sandbox.writePaths` allows it, or `statePaths` if it is a runtime's own folder.";
    return { what: `writing ${path}`, hint };
  }
  const hidden = UNREADABLE.test(line) && !isExposed(mount) && existsSync(path);
  return hidden ? { what: `reading ${path}`, hint: "`sandbox.readPaths` allows it." } : undefined;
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
