// What a sandbox has in place of the user's own files.

import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { contains, realPath } from "../process/paths.ts";
import { withoutCredentials } from "../secrets/settings.ts";
import { isExposed, type Link, type Mount, mountOver, placeOf } from "./layout.ts";
import { clearWay } from "./own-folders.ts";
import { withoutProxies } from "./own-proxy.ts";

const EDITS: Partial<Record<Mount["access"], (text: string) => string>> = {
  copy: (text) => text,
  scrub: withoutCredentials,
  reroute: withoutProxies,
};

/** Read as Latin-1, so that every byte that an edit leaves alone stays what it was. */
export function contentOf({ path, access }: Mount): Buffer {
  const edit = EDITS[access];
  return edit ? Buffer.from(edit(readFileSync(path, "latin1")), "latin1") : Buffer.alloc(0);
}

/**
 * Builds with links and copies what others get by mounting: the sandbox's own folders, each with all that is shown
 * inside it. Returns the rules for the real paths, and where the sandbox has what the user has at a path.
 */
export function buildStandIns(
  mounts: Mount[],
  links: Link[],
  spare: string,
): { mounts: Mount[]; place(path: string): string } {
  const own = mounts.filter(({ source }) => source);
  const copies = new Map<string, string>();
  const place = (path: string): string => {
    const real = placeOf(path);
    const { source, path: folder } = mountOver(own, real);
    return copies.get(real) ?? (source ? source + real.slice(folder.length) : path);
  };
  /** Where the stand-in for a path goes, unless a link to a real folder above it has taken that place. */
  const slotFor = (path: string): string | undefined => {
    const shown = mounts.filter(({ access }) => access !== "hide");
    const { source, path: folder } = mountOver(shown, dirname(path));
    return source && clearWay(source, path.slice(folder.length));
  };
  const rules = mounts.map((mount): Mount => {
    const { path, access, source } = mount;
    if (access === "hide" || (!source && !realPath(path))) return { path, access: access === "hide" ? access : "read" };
    const slot = slotFor(path);
    if (!EDITS[access]) {
      if (slot) symlinkSync(source ?? path, slot);
      return { path: source ?? path, access: access === "fresh" ? "read" : access };
    }
    const copy = slot ?? join(spare, `${copies.size}-${basename(path)}`);
    writeFileSync(copy, contentOf(mount), { mode: 0o600 });
    copies.set(path, copy);
    // A runtime that is led to its real folder finds only the real file there.
    return { path, access: access === "scrub" || slot ? "hide" : "read" };
  });
  for (const { path } of links) {
    const isTaken = isExposed(mountOver(mounts, path)) || mounts.some((mount) => contains(path, mount.path));
    const slot = isTaken ? undefined : slotFor(path);
    if (slot) symlinkSync(place(path), slot);
  }
  return { mounts: [...own.map(({ path }): Mount => ({ path, access: "hide" })), ...rules], place };
}
