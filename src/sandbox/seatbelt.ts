import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { foldersAbove, isFolder } from "../process/paths.ts";
import { quoteWord } from "../process/shell.ts";
import { type Mount, mountOver, ordered } from "./layout.ts";
import type { Mechanism, Plan, Wrapping } from "./mechanism.ts";
import type { PrivateGit } from "./private-git.ts";
import { borrowedMounts } from "./private-git.ts";
import { buildStandIns } from "./stand-ins.ts";

/** Tests name a program that enforces the same profile on Linux. */
export const EMULATOR = process.env.BELAY_TEST_SANDBOX_EXEC;

/** What ordinary programs look up. None starts a program, which rules out launchd, Launch Services and Apple Events. */
const SERVICES = [
  "system.opendirectoryd.libinfo",
  "system.opendirectoryd.membership",
  "system.notification_center",
  "system.logger",
  "logd",
  "diagnosticd",
  "bsd.dirhelper",
  "cfprefsd.agent",
  "cfprefsd.daemon",
  "SecurityServer",
  "trustd",
  "trustd.agent",
  "ocspd",
  "SystemConfiguration.configd",
  "FSEvents",
  "PowerManagement.control",
  "fonts",
  "FontObjectsServer",
];
const KEYCHAIN_SERVICES = ["securityd.xpc", "secd"];
const NETWORK_SERVICES = ["SystemConfiguration.DNSConfiguration", "networkd", "dnssd.service"];

const SHOWN = "shown";
const CHROMIUM = String.raw`(global-name-regex #"^(org\.chromium|com\.google\.[Cc]hrome)\.")`;
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm ipc-sysv-sem ipc-sysv-shm)
(allow signal process-info* mach-priv-task-port (target same-sandbox))
(allow user-preference-read (preference-domain "kCFPreferencesAnyApplication"))
(allow system-socket (socket-domain AF_SYSTEM))
(allow mach-register mach-lookup ${CHROMIUM})
(allow iokit-open (iokit-user-client-class "RootDomainUserClient" "IOSurfaceRootUserClient"))
(allow iokit-get-properties)
(allow file-read* (literal "/" "/dev" "/dev/random" "/dev/urandom" "/dev/autofs_nowait"))
(allow file-read* file-write* file-ioctl (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
(allow network-bind network-inbound (local ip "localhost:*"))`;

/** macOS's own ignores TMPDIR, and takes a folder that all of the user's programs share. */
const MKTEMP = `#!/bin/sh
case " $* " in *" -p "* | *" --tmpdir"* | *XXX*) exec /usr/bin/mktemp "$@" ;; esac
exec /usr/bin/mktemp -p "$TMPDIR" "$@"
`;

export const seatbelt: Mechanism = {
  name: "seatbelt",
  ownLoopback: false,
  protectsByName: true,
  canOverlay: () => false,
  fix: () => "run Belay outside any other sandbox, and with the login keychain unlocked",
  shims: ({ folder }) => join(folder, SHOWN),
  wrap,
};

function wrap(plan: Plan): Wrapping {
  const { folder, worktree, keychain } = plan;
  const [temp = "", spare = ""] = ["tmp", SHOWN].map((name) => join(folder, name));
  for (const path of [temp, spare]) mkdirSync(path);
  writeFileSync(join(spare, "mktemp"), MKTEMP, { mode: 0o755 });
  if (plan.git.length > 0) writeFileSync(join(spare, "git"), gitShim(plan.git, spare), { mode: 0o755 });
  const keychains = keychain ? [join(homedir(), "Library", "Keychains")].filter(existsSync) : [];
  const shown = [...plan.mounts, ...keychains.map((path): Mount => ({ path, access: "write" }))];
  const { mounts: rules, place } = buildStandIns(ordered(shown), plan.links, spare);
  const mounts = ordered<Mount>([
    ...rules,
    ...(worktree ? borrowedMounts(worktree) : []),
    ...plan.git.flatMap((own) => gitRules(own, plan.disposable)),
    { path: spare, access: "read" },
    { path: temp, access: "write" },
  ]);
  return {
    command: [EMULATOR ?? "/usr/bin/sandbox-exec", "-p", writeProfile({ ...plan, mounts }, temp)],
    // The second is for zsh's here-documents.
    env: { TMPDIR: temp, TMPPREFIX: join(temp, "zsh") },
    inputs: [],
    mounts,
    place,
  };
}

/** A disposable checkout, which nobody else uses, is linked to the sandbox's Git directory. A task's own is read-only. */
function gitRules({ worktree: { path, gitDir, repository }, folder }: PrivateGit, disposable: boolean): Mount[] {
  if (disposable) writeFileSync(join(path, ".git"), `gitdir: ${folder}\n`);
  const read = [
    join(path, ".git"),
    gitDir,
    ...["exclude", "attributes"].map((name) => join(repository.gitDir, "info", name)),
  ];
  return [
    ...read.filter(existsSync).map((each): Mount => ({ path: each, access: "read" })),
    { path: folder, access: "write" },
  ];
}

/** With no mounts, the `.git` file is the same inside and outside. This `git` takes the sandbox's Git directory instead. */
function gitShim(all: PrivateGit[], shims: string): string {
  const cases = all.map(
    ({ worktree: { path, gitDir }, folder }) =>
      `  ${quoteWord(gitDir)}) set -- --git-dir=${quoteWord(folder)} --work-tree=${quoteWord(path)} "$@" ;;`,
  );
  return `#!/bin/sh
IFS=:
for folder in $PATH; do
  [ "$folder" != ${quoteWord(shims)} ] && [ -x "$folder/git" ] && git=$folder/git && break
done
unset IFS
case $(
  while :; do
    case $1 in
      -C) cd "$2" && shift 2 || exit ;;
      -c) shift 2 || exit ;;
      --git-dir* | init | clone) exit ;;
      -*) shift ;;
      *) exec "$git" rev-parse --absolute-git-dir ;;
    esac
  done 2>/dev/null
) in
${cases.join("\n")}
esac
exec "$git" "$@"
`;
}

/** The last rule that matches decides, so deeper paths come later. */
function writeProfile({ mounts, links, worktree, ports, keychain, preferences }: Plan, temp: string): string {
  const services = [...SERVICES, ...(keychain ? KEYCHAIN_SERVICES : []), ...(ports ? [] : NETWORK_SERVICES)];
  const network = ports
    ? [
        // A check must reach the servers that it starts, and nobody knows their ports beforehand.
        '(allow network-outbound (remote ip "localhost:*"))',
        ...ports.closed.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
      ]
    : [
        '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
        "(allow system-socket)",
      ];
  return [
    BASE,
    `(allow mach-lookup ${services.map((name) => `(global-name "com.apple.${name}")`).join(" ")})`,
    ...preferences.map((domain) => `(allow user-preference-read (preference-domain ${quote(domain)}))`),
    ...network,
    `(allow network-bind network-inbound network-outbound (subpath ${quote(temp)}))`,
    ...mounts.flatMap(({ path, access }) => [
      `(${access === "hide" ? "deny" : "allow"} file-read* (subpath ${quote(path)}))`,
      `(${access === "write" ? "allow" : "deny"} file-write* (subpath ${quote(path)}))`,
    ]),
    ...pinned(mounts).map((path) => `(deny file-write-unlink (literal ${quote(path)}))`),
    // A path is resolved through the folders and links above it, and most of those are hidden.
    "(allow file-read-metadata (vnode-type DIRECTORY))",
    ...links.map(({ path }) => `(allow file-read-metadata (literal ${quote(path)}))`),
    // Bun opens each of these to look for a project's root. That shows the names in them, and no content.
    ...foldersAbove(worktree?.path ?? "/").map((path) => `(allow file-read-data (literal ${quote(path)}))`),
  ].join("\n");
}

/** A folder that may be written may also be renamed, and a link put in its place, or a rule left behind. These must stay. */
function pinned(mounts: Mount[]): string[] {
  const folders = new Set(mounts.flatMap(({ path }) => [...foldersAbove(path), path]));
  return [...folders].filter((path) => mountOver(mounts, path).access === "write" && isFolder(path));
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
