import { existsSync, readFileSync } from "node:fs";

const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const APPARMOR_PROFILE = "abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }";
const DOCKER_FLAGS = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`);

/** Under AppArmor's restriction the namespace is made, and the first step that needs a right in it fails. */
const NO_NAMESPACE =
  /(new|creating) namespace|(uid|gid) map|setgroups|loopback: Failed RTM_|Failed to make \/ slave|mount proc|pivot_root/i;

/** What to do about bubblewrap's complaint, worded to follow "hint:". */
export function bubblewrapFix(complaint: string, restricted = isRestricted(), contained = isContained()): string {
  if (/spawn \S*bwrap ENOENT/.test(complaint)) return "install bubblewrap, as with `sudo apt install bubblewrap`";
  if (!NO_NAMESPACE.test(complaint))
    return "fix what it reports. If it names a path, look for that in PATH, your toolchains' variables and the `sandbox` settings";
  if (contained) return `start the container with \`${DOCKER_FLAGS.join(" ")}\``;
  if (!restricted) return "let bubblewrap create user namespaces, which the kernel forbids here (see docs/sandbox.md)";
  const install = `echo '${APPARMOR_PROFILE}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`;
  return `have AppArmor let bubblewrap create user namespaces: \`${install}\``;
}

function isRestricted(): boolean {
  return existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, "utf8").trim() === "1";
}

function isContained(): boolean {
  return ["/.dockerenv", "/run/.containerenv"].some(existsSync);
}
