import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Mount, ordered } from "./layout.ts";
import type { Mechanism, Plan, Wrapping } from "./mechanism.ts";
import { copyGitDirectory } from "./private-git.ts";

/** What ordinary programs look up. None starts a program, which rules out launchd, Launch Services and Apple Events. */
const SERVICES = [
  "system.opendirectoryd.libinfo",
  "system.opendirectoryd.membership",
  "system.notification_center",
  "system.logger",
  "logd",
  "bsd.dirhelper",
  "trustd.agent",
  "FSEvents",
  "PowerManagement.control",
];
const KEYCHAIN_SERVICES = ["SecurityServer", "securityd.xpc"];
const NETWORK_SERVICES = ["SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration", "networkd"];

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm file-read*)
(allow signal process-info* (target same-sandbox))
(allow file-write* file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
(allow network-bind network-inbound (local ip "localhost:*"))`;

export const seatbelt: Mechanism = {
  name: "seatbelt",
  ownLoopback: false,
  protectsByName: true,
  fix: () => "run Belay outside any other sandbox, and with the login keychain unlocked",
  wrap,
};

function wrap(plan: Plan): Wrapping {
  const { folder, worktree, writableGit } = plan;
  const temp = join(folder, "tmp");
  mkdirSync(temp);
  const git =
    worktree &&
    writableGit &&
    copyGitDirectory(worktree, join(folder, "git"), join(worktree.repository.gitDir, "objects"));
  const mounts = ordered([
    ...plan.mounts.map(withoutMounting),
    ...(worktree ? [{ path: join(worktree.path, ".git"), access: "read" } as const] : []),
    ...[temp, ...(git ? [git.common] : [])].map((path): Mount => ({ path, access: "write" })),
  ]);
  return {
    command: ["/usr/bin/sandbox-exec", "-p", writeProfile({ ...plan, mounts }, temp)],
    env: { TMPDIR: temp, ...(git && { GIT_DIR: git.own, GIT_WORK_TREE: worktree.path }) },
    inputs: [],
    mounts,
  };
}

/** Seatbelt can only allow or deny. Git cannot start without its settings, and nothing private may become shared. */
function withoutMounting({ path, access }: Mount): Mount {
  if (access === "scrub") return { path, access: /\/(\.gitconfig[^/]*|git\/[^/]+)$/.test(path) ? "read" : "hide" };
  return { path, access: ["copy", "fresh", "reroute"].includes(access) ? "read" : access };
}

/** The last rule that matches decides, so deeper paths come later. */
function writeProfile({ mounts, ports, keychain }: Plan, temp: string): string {
  const services = [...SERVICES, ...(keychain ? KEYCHAIN_SERVICES : []), ...(ports ? [] : NETWORK_SERVICES)];
  const network = ports
    ? ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`)
    : [
        '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
        "(allow system-socket)",
      ];
  return [
    BASE,
    `(allow mach-lookup ${services.map((name) => `(global-name "com.apple.${name}")`).join(" ")})`,
    ...network,
    `(allow network-bind network-inbound network-outbound (subpath ${quote(temp)}))`,
    ...mounts.flatMap(({ path, access }) => [
      `(${access === "hide" ? "deny" : "allow"} file-read* (subpath ${quote(path)}))`,
      `(${access === "write" ? "allow" : "deny"} file-write* (subpath ${quote(path)}))`,
    ]),
    // A path is resolved through the folders above it, and some of those are hidden.
    "(allow file-read-metadata (vnode-type DIRECTORY))",
  ].join("\n");
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
