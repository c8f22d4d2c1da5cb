// Where the user's tools keep their things.
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { contains, realPath } from "../process/paths.ts";

/** Folders of the home, and the variables that move them. */
const MOVED_FOLDERS = Object.entries({
  ".config/": "XDG_CONFIG_HOME",
  ".cache/": "XDG_CACHE_HOME",
  ".local/share/pnpm/": "PNPM_HOME",
  "Library/pnpm/": "PNPM_HOME",
  ".local/share/": "XDG_DATA_HOME",
  ".local/state/": "XDG_STATE_HOME",
  ".cargo/": "CARGO_HOME",
  ".gradle/": "GRADLE_USER_HOME",
  "go/": "GOPATH",
});

/** Each holds a little of everything, so it is never shown for the sake of one tool. */
const MIXED_FOLDERS = [".config", ".cache", ".local/share", ".local/state", "Library/Application Support"];
const PERSONAL_FOLDERS = ["Desktop", "Documents", "Downloads"];

/** Where a tool looks for what is usually at this path under the home. */
export function userPath(name: string): string {
  const moves = MOVED_FOLDERS.filter(([usual]) => `${name}/`.startsWith(usual));
  const [usual = "", variable = ""] = moves.find(([, each]) => process.env[each]?.startsWith("/")) ?? [];
  const [moved] = process.env[variable]?.split(":") ?? [];
  return moved ? join(moved, name.slice(usual.length)) : join(homedir(), name);
}

/** Whether a folder is, or holds, the home or another place with much in it that belongs to no tool. */
export function isTooWide(folder: string): boolean {
  const places = [...[...MIXED_FOLDERS, ...PERSONAL_FOLDERS].map(userPath), homedir(), tmpdir(), "/tmp", "/home"];
  const real = realPath(folder) ?? folder;
  return places.some((place) => contains(folder, place) || contains(real, realPath(place) ?? place));
}
