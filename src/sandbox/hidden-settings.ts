// A tool that cannot find its settings rarely says so. It just behaves as it would for a new user.
import which from "which";
import { userPath } from "../environment/places.ts";
import type { Blocked } from "../model/sandbox.ts";
import { contains, realPath } from "../process/paths.ts";
import { isExposed, type Mount, mountOver } from "./layout.ts";

const SCANNED = 16 * 1024;
const MAX_NAMED = 3;
/** The first word of a command, or the name that a program puts before its complaint. */
const PROGRAM = /(?<=^|^[>$+] |[;&|] )[a-z][\w-]{1,30}(?=[: ]|$)/gm;
const SHELLS = ["sh", "bash", "zsh", "fish", "env"];

/** The user's settings for the programs that a failed command or its output names, where the sandbox lacks them. */
export function findHiddenSettings(command: string, output: string, mounts: Mount[]): Blocked[] {
  const names = new Set(`${command}\n${output.slice(-SCANNED)}`.match(PROGRAM));
  const isHidden = (path: string): boolean =>
    !isExposed(mountOver(mounts, path)) &&
    !mounts.some((mount) => mount.access !== "hide" && contains(path, mount.path));
  const paths = [...names]
    .filter((name) => !SHELLS.includes(name))
    .flatMap((name) => {
      const places = [`.config/${name}`, `.${name}rc`].flatMap((place) => realPath(userPath(place)) ?? []);
      return places.filter((path) => isHidden(path) && which.sync(name, { nothrow: true }));
    });
  const hint = "if the command depends on your own settings there, `sandbox.readPaths` shows them, to agents too.";
  return paths.slice(0, MAX_NAMED).map((path) => ({ what: `reading ${path}`, hint }));
}
