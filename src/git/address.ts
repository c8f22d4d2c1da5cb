// Where a remote really is.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type GitPlace, gitLine, gitSetting } from "./git.ts";

const SCP_LIKE = /^(?:[^@/]+@)?(\w[\w.-]*):(?!\/\/)(.+)$/;
const SSH_LIMIT_MS = 10_000;

/** A remote can have an address for each. */
export type Use = "fetch" | "push";

export interface RemoteAddress {
  host: string;
  /** Empty for the usual one. */
  port: string;
  /** With no slash at either end, and no `.git`. */
  path: string;
  isSsh: boolean;
}

/** Undefined for a folder on this machine. */
function parseAddress(address: string): RemoteAddress | undefined {
  const bare = (path: string): string => path.replace(/^\/+|(\.git)?\/*$/g, "");
  const [, host, path] = SCP_LIKE.exec(address) ?? [];
  if (host && path) return { host: host.toLowerCase(), port: "", path: bare(path), isSsh: true };
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^\w[\w.-]*$/.test(url.hostname)) return undefined;
  const isSsh = !url.protocol.startsWith("http");
  return { host: url.hostname.toLowerCase(), port: url.port, path: bare(url.pathname), isSsh };
}

/** As it is written, as the user's `insteadOf` settings expand it, and with each SSH alias resolved. */
export async function addressesOf(place: GitPlace, remote: string, use: Use = "fetch"): Promise<RemoteAddress[]> {
  const addresses = (await spellingsOf(place, remote, use)).flatMap((text) => parseAddress(text) ?? []);
  const resolved = addresses
    .filter(({ isSsh }) => isSsh)
    .map(async (address) => ({ ...address, host: await sshHostOf(place, address.host) }));
  return [...addresses, ...(await Promise.all(resolved))];
}

export async function spellingsOf(place: GitPlace, remote: string, use: Use = "fetch"): Promise<string[]> {
  const expanded = await gitLine(place, ["remote", "get-url", ...(use === "push" ? ["--push"] : []), "--", remote], {
    asUser: true,
  });
  const pushed = use === "push" ? await gitSetting(place, `remote.${remote}.pushurl`) : undefined;
  return [...new Set([pushed ?? (await gitSetting(place, `remote.${remote}.url`)) ?? expanded, expanded])];
}

export function withoutCredentials(address: string): string {
  return address.replace(/^(https?:\/\/)[^/]*@/i, "$1");
}

/** With `-G`, SSH only prints its settings. */
async function sshHostOf(place: GitPlace, alias: string): Promise<string> {
  const command = process.env.GIT_SSH_COMMAND ?? (await gitSetting(place, "core.sshCommand")) ?? "ssh";
  const { stdout } = await promisify(execFile)("/bin/sh", ["-c", `${command} -G "$0" </dev/null`, alias], {
    cwd: place.path,
    timeout: SSH_LIMIT_MS,
  }).catch(() => ({ stdout: "" }));
  return /^hostname (\S+)$/m.exec(stdout)?.[1]?.toLowerCase() ?? alias;
}
