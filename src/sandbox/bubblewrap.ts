import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { contains, entriesOf, isFolder, realPath } from "../process/paths.ts";
import { linksInto } from "./aliases.ts";
import { bubblewrapFix } from "./bubblewrap-fix.ts";
import { isExposed, type Link, type Mount, mountOver, ordered } from "./layout.ts";
import { FIRST_INPUT, type Mechanism, type Plan, type Wrapping } from "./mechanism.ts";
import { clearWay } from "./own-folders.ts";
import type { PrivateGit } from "./private-git.ts";
import { borrowedMounts } from "./private-git.ts";
import { contentOf } from "./stand-ins.ts";

const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent --new-session".split(
  " ",
);
const DEVICES = ["--dev", "/dev", "--proc", "/proc"];
/** On the disk, so that what is written there counts against the run's limit and takes no memory. */
const TEMPORARY = ["/tmp", "/var/tmp", "/dev/shm"];

export const bubblewrap: Mechanism = {
  name: "bubblewrap",
  ownLoopback: true,
  protectsByName: false,
  canOverlay,
  fix: bubblewrapFix,
  wrap,
};

/** By the user's PATH, because a program's may lead through the worktree. */
function executable(): string {
  const path = (process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  return which.sync("bwrap", { path: path.join(":"), nothrow: true }) ?? "/usr/bin/bwrap";
}

/** It takes bubblewrap 0.11, Linux 5.11, and a file system that is no overlay itself. */
function canOverlay(folder: string): boolean {
  const [lower = "", upper = "", work = ""] = ["lower", "upper", "work"].map((name) => join(folder, name));
  for (const path of [join(lower, "old"), upper, work]) fs.mkdirSync(path, { recursive: true });
  const overlay = ["--overlay-src", lower, "--overlay", upper, work, lower];
  const replace = ["/bin/sh", "-c", 'rmdir "$0/old" && mkdir "$0/old"', lower];
  return spawnSync(executable(), ["--unshare-user", "--ro-bind", "/", "/", ...overlay, "--", ...replace]).status === 0;
}

function wrap(plan: Plan): Wrapping {
  const { worktree, folder } = plan;
  const emptyFolder = (): string => fs.mkdtempSync(join(folder, "empty-"));
  const planned = ordered([
    ...TEMPORARY.map((path): Mount => ({ path, access: "write", source: emptyFolder() })),
    ...plan.mounts.map((mount) => (mount.access === "fresh" ? { ...mount, source: emptyFolder() } : mount)),
    ...plan.aliases.map((path): Mount => ({ path, access: "hide" })),
    ...(worktree ? borrowedMounts(worktree) : []),
    ...plan.git.flatMap((own) => gitMounts(own, emptyFolder())),
  ]);
  const mounts = ordered([...listeningSockets(planned), ...planned]);
  const layers = mounts.find(({ path }) => path === worktree?.path)?.overlay?.lowers ?? [];
  const aliased = worktree ? plan.aliases.flatMap((alias) => linksInto(worktree.path, alias, layers, mounts)) : [];
  // What is in a folder that is not shown needs no hiding, unless an alias is to be built in it.
  const applied = mounts.filter(
    ({ path, access }) =>
      access !== "hide" || plan.aliases.includes(path) || isExposed(mountOver(mounts, dirname(path))),
  );

  const inputs: Buffer[] = [];
  const data = (content: Buffer): string => String(FIRST_INPUT + inputs.push(content) - 1);
  const sealed = ["/", "/dev"];
  const operation = (mount: Mount): string[] => {
    const { path, access, source = path, overlay } = mount;
    const around = ownFolderAround(applied, path);
    if (around) clearWay(around.source, path.slice(around.path.length), isFolderMount(mount) ? "folder" : undefined);
    if (path === "/") return [access === "write" ? "--bind" : "--ro-bind", "/", "/", ...DEVICES];
    if (overlay) {
      fs.mkdirSync(overlay.work, { recursive: true });
      return [...overlay.lowers.flatMap((lower) => ["--overlay-src", lower]), "--overlay", source, overlay.work, path];
    }
    if (access === "write" || access === "fresh") return ["--bind", source, path];
    if (access === "read") return ["--ro-bind-try", source, path];
    if (access === "hide" && isFolderMount(mount)) {
      sealed.push(path);
      return ["--tmpfs", path];
    }
    return [access === "copy" ? "--bind-data" : "--ro-bind-data", data(contentOf(mount)), path];
  };
  const link = ({ path, target }: Link): string[] => {
    const over = mountOver(applied, path);
    if (isExposed(over) || applied.some((mount) => contains(path, mount.path))) return [];
    const around = ownFolderAround(applied, path);
    if (around) fs.symlinkSync(target, clearWay(around.source, path.slice(around.path.length)));
    return around || over.access !== "hide" ? [] : ["--symlink", target, path];
  };
  const files = [...applied.flatMap(operation), ...ordered([...plan.links, ...aliased]).flatMap(link)];
  return {
    command: [
      executable(),
      ...ISOLATION,
      ...(plan.ports ? ["--unshare-net"] : []),
      ...DEVICES,
      ...files,
      ...sealed.flatMap((path) => ["--remount-ro", path]),
      "--",
    ],
    env: { TMPDIR: "/tmp" },
    inputs,
    mounts,
    place: (path) => path,
  };
}

/** The folder of the sandbox's own that a path is in, if any. Whatever is mounted there needs its place made first. */
function ownFolderAround(mounts: Mount[], path: string): { path: string; source: string } | undefined {
  const { access, source, path: folder } = mountOver(mounts, dirname(path));
  // A checkout that lies over a layer is its own source, and has its places already.
  return source && source !== folder && access !== "read" ? { path: folder, source } : undefined;
}

/** An alias may be of a folder that is gone. */
function isFolderMount({ path, source = path }: Mount): boolean {
  return isFolder(source) || !fs.existsSync(source);
}

/** The worktree's `.git` file names the sandbox's own Git directory, and only in here. */
function gitMounts({ worktree, folder }: PrivateGit, spare: string): Mount[] {
  const link = join(spare, "link");
  fs.writeFileSync(link, `gitdir: ${folder}\n`);
  return [
    { path: folder, access: "write" },
    { path: join(worktree.path, ".git"), access: "read", source: link },
  ];
}

/** Sockets that are served elsewhere, in a folder that is shown. A read-only mount does not stop a connection. */
function listeningSockets(mounts: Mount[]): Mount[] {
  const names = new Set(fs.readFileSync("/proc/net/unix", "utf8").match(/(?<=\d )\/.*$/gm));
  const exposed = (path: string): boolean => isExposed(mountOver(mounts, path));
  // The kernel lists a socket's first name, and SSH for one gives it another in the same folder.
  const folders = new Set([...names].flatMap((name) => realPath(dirname(name)) ?? []).filter(exposed));
  const neighbours = [...folders].flatMap((folder) =>
    entriesOf(folder).flatMap((entry) => (entry.isSocket() ? join(folder, entry.name) : [])),
  );
  const sockets = [...[...names].flatMap((name) => realPath(name) ?? []), ...neighbours];
  return sockets.filter(exposed).map((path) => ({ path, access: "hide" }));
}
