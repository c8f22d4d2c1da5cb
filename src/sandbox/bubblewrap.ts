import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { submodulesInPlace, type Worktree } from "../git/worktree.ts";
import { contains, realPath } from "../process/paths.ts";
import { bubblewrapFix } from "./bubblewrap-fix.ts";
import { withoutCredentials } from "./credentials.ts";
import { isExposed, type Mount, mountOver, ordered } from "./layout.ts";
import { FIRST_INPUT, type Mechanism, type Plan, type Wrapping } from "./mechanism.ts";
import { withoutProxies } from "./own-proxy.ts";
import { copyGitDirectory } from "./private-git.ts";

const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent --new-session".split(
  " ",
);
/** Above this, a folder's plain files are left out of its stand-in, because each is a mount. */
const MANY_ENTRIES = 200;

export const bubblewrap: Mechanism = {
  name: "bubblewrap",
  ownLoopback: true,
  protectsByName: false,
  fix: bubblewrapFix,
  wrap,
};

function wrap(plan: Plan): Wrapping {
  const temp = join(plan.folder, "tmp");
  fs.mkdirSync(temp);
  // The user's agent, bus and Docker sockets live in these, and a read-only mount does not stop a connection.
  const veils: Mount[] = [
    { path: "/tmp", access: "write", source: temp },
    ...["/var/tmp", "/run"].filter(fs.existsSync).map((path): Mount => ({ path, access: "fresh" })),
  ];
  const base = [...veils, ...plan.mounts, ...(plan.worktree ? gitMounts(plan.worktree, plan, "git") : [])];
  const visible = [...base, ...unveiled(base, veils, [...plan.programs, "/etc/resolv.conf"])];
  const mounts = ordered([...listeningSockets(visible), ...visible]);
  const { standIns, links } = standInFolders(mounts);
  const inputs: Buffer[] = [];
  const data = (content: Buffer): string => String(FIRST_INPUT + inputs.push(content) - 1);
  const all = ordered([...mounts, ...standIns]);
  const sealed: string[] = [];

  const operation = (mount: Mount): string[] => {
    const { path, access, source = path } = mount;
    switch (access) {
      case "write":
        return ["--bind", source, path];
      case "read":
        return ["--ro-bind-try", source, path];
      case "fresh":
        return ["--tmpfs", path];
      case "copy":
        return ["--bind-data", data(fs.readFileSync(path)), path];
      case "scrub":
        return ["--ro-bind-data", data(edited(path, withoutCredentials)), path];
      case "reroute":
        return ["--ro-bind-data", data(edited(path, withoutProxies)), path];
      case "hide":
        if (!standIns.includes(mount) && !isExposed(mountOver(all, dirname(path)))) return [];
        if (!isFolder(path)) return ["--ro-bind-data", data(Buffer.alloc(0)), path];
        sealed.push("--remount-ro", path);
        return ["--tmpfs", path];
    }
  };
  const files = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", ...all.flatMap(operation), ...links];
  const network = plan.ports ? ["--unshare-net"] : [];
  return {
    command: ["bwrap", ...ISOLATION, ...network, ...files, ...sealed, "--"],
    env: { TMPDIR: "/tmp" },
    inputs,
    mounts,
  };
}

/** As Latin-1, so that every byte that the edit leaves alone stays what it was. */
function edited(path: string, edit: (text: string) => string): Buffer {
  return Buffer.from(edit(fs.readFileSync(path, "latin1")), "latin1");
}

/** Git sees copies of its directories in their usual places, so staging works and the repository is out of reach. */
function gitMounts(worktree: Worktree, plan: Plan, name: string): Mount[] {
  const { path, gitDir, repository } = worktree;
  const objects = `/run/belay/${name}`;
  const { common, own } = copyGitDirectory(worktree, join(plan.folder, name), objects);
  const link = join(plan.folder, `${name}.link`);
  fs.writeFileSync(link, `gitdir: ${gitDir}\n`);
  // Submodules that setup clones must outlast it, or Git would fail on their links.
  const modules = join(gitDir, "modules");
  if (plan.writableGit && worktree.emptySubmodules.length > 0) fs.mkdirSync(modules, { recursive: true });
  const access = plan.writableGit ? "write" : "read";
  return [
    { path: objects, access: "read", source: join(repository.gitDir, "objects") },
    { path: repository.gitDir, access, source: common },
    ...["objects", "lfs"].map(
      (part): Mount => ({ path: join(repository.gitDir, part), access: "write", source: join(common, part) }),
    ),
    { path: gitDir, access: "write", source: own },
    ...(fs.existsSync(modules) ? [{ path: modules, access } as const] : []),
    { path: join(path, ".git"), access: "read", source: link },
    ...submodulesInPlace(worktree).flatMap((submodule, position) => {
      const mounts = gitMounts(submodule, plan, `${name}.${position}`);
      if (contains(repository.gitDir, submodule.repository.gitDir))
        fs.mkdirSync(
          submodule.repository.gitDir.replace(repository.gitDir, () => common),
          { recursive: true },
        );
      return mounts;
    }),
  ];
}

/** What programs need from behind a veil. One in a temporary folder gets all of that folder, for its libraries. */
function unveiled(mounts: Mount[], veils: Mount[], programs: string[]): Mount[] {
  const places = programs.flatMap((path) => [path, realPath(path) ?? path]).filter(fs.existsSync);
  return places.flatMap((place): Mount[] => {
    const veil = mountOver(mounts, place);
    if (!veils.includes(veil) || place === veil.path) return [];
    const path = veil.path === "/run" ? place : join(veil.path, place.slice(veil.path.length + 1).split("/")[0] ?? "");
    return [{ path, access: "read" }];
  });
}

/** Sockets that are served elsewhere, as Docker's and a password manager's may be in the user's home. */
function listeningSockets(mounts: Mount[]): Mount[] {
  const names = new Set(fs.readFileSync("/proc/net/unix", "utf8").match(/(?<=\d )\/.*$/gm));
  const exposed = (path: string): boolean => isExposed(mountOver(mounts, path)) && !contains("/dev", path);
  // The kernel lists a socket's first name, and SSH for one gives it another in the same folder.
  const folders = new Set([...names].flatMap((name) => realPath(dirname(name)) ?? []).filter(exposed));
  const neighbours = [...folders].flatMap((folder) =>
    (entriesOf(folder) ?? []).flatMap((entry) => (entry.isSocket() ? join(folder, entry.name) : [])),
  );
  const sockets = [...[...names].flatMap((name) => realPath(name) ?? []), ...neighbours];
  return sockets.filter(exposed).map((path) => ({ path, access: "hide" }));
}

/**
 * A mount on a file falls away when the file is replaced from outside, as tools do when they save a token. So a
 * read-only folder that holds such a file is rebuilt from its other entries. So is the home, to keep out what is new.
 */
function standInFolders(mounts: Mount[]): { standIns: Mount[]; links: string[] } {
  const covered = mounts.filter(
    ({ path, access }) => ["hide", "copy", "scrub", "reroute"].includes(access) && !isFolder(path),
  );
  const folders = new Set([realPath(homedir()) ?? "/", ...covered.map(({ path }) => dirname(path))]);
  const standIns: Mount[] = [];
  const links: string[] = [];
  for (const folder of folders) {
    const over = mountOver(mounts, folder);
    if (folder === "/" || over.access !== "read" || over.source) continue;
    const entries = entriesOf(folder);
    if (!entries) continue;
    standIns.push({ path: folder, access: "hide" });
    for (const entry of entries) {
      const path = join(folder, entry.name);
      const wanted =
        entry.isDirectory() || (entry.isFile() && (entry.name.startsWith(".") || entries.length < MANY_ENTRIES));
      if (entry.isSymbolicLink()) links.push("--symlink", fs.readlinkSync(path), path);
      else if (wanted && !folders.has(path) && !mounts.some((mount) => mount.path === path))
        standIns.push({ path, access: "read" });
    }
  }
  return { standIns, links };
}

/** Nothing for a folder that may be entered and not listed. */
function entriesOf(folder: string): fs.Dirent[] | undefined {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

function isFolder(path: string): boolean {
  return fs.statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
