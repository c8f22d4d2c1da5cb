import { BlockList, isIP, isIPv6 } from "node:net";

/** `name` is in lower case, and an IPv6 address has no brackets. */
export interface Target {
  name: string;
  port: number;
}

/** Nothing in a sandbox has the right to open a lower port, so none can be forwarded into it. */
export const FIRST_USER_PORT = 1024;

const LOCAL_SUBNETS = [
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"],
  // Protocol assignments, Azure's host services, and multicast with all above it.
  ...["192.0.0.0/24", "168.63.129.16/32", "224.0.0.0/3"],
  ...["::/96", "64:ff9b:1::/48", "fc00::/7", "fe80::/9", "ff00::/8"],
];

// A BlockList applies its IPv4 rules to v4-mapped addresses too, but not to those that NAT64 translates.
const local = new BlockList();
for (const [address = "", prefix] of LOCAL_SUBNETS.map((subnet) => subnet.split("/"))) {
  local.addSubnet(address, Number(prefix), isIPv6(address) ? "ipv6" : "ipv4");
  if (!isIPv6(address)) local.addSubnet(`64:ff9b::${address}`, 96 + Number(prefix), "ipv6");
}

/** Loopback, private or link-local, judged as written. */
export function isLocal(name: string): boolean {
  return isIP(name) ? local.check(name, isIPv6(name) ? "ipv6" : "ipv4") : /(^|\.)localhost$/.test(name);
}

export function isLoopback(name: string): boolean {
  return ["localhost", "127.0.0.1", "::1"].includes(name);
}

/** Parsed as HTTP whatever the scheme was, because `URL` normalises addresses only for schemes that it knows. */
export function parseHost(text: string): { name: string; port: number | undefined } | null {
  if (!URL.canParse(`http://${text}`)) return null;
  const { hostname, port } = new URL(`http://${text}`);
  // Each scheme drops its own default port, so it takes two to see every port.
  const written = port || new URL(`https://${text}`).port;
  const name = hostname.replace(/^\[|\]$|\.$/g, "");
  // With a second dot, "127.0.0.1.." would be judged as a name, and read as an address by whoever parses it next.
  if (name === "" || name.endsWith(".")) return null;
  return { name, port: written ? Number(written) : undefined };
}

/** Each entry is `host` or `host:port`, and may start with `*.`. */
export function isListed(entries: string[], { name, port }: Target): boolean {
  return entries.map(parseHost).some((entry) => {
    if (!entry || (entry.port ?? port) !== port) return false;
    if (entry.name.startsWith("*.")) return name.endsWith(entry.name.slice(1));
    return entry.name === name || (isLoopback(entry.name) && isLoopback(name));
  });
}

export function formatTarget({ name, port }: Target): string {
  return `${isIPv6(name) ? `[${name}]` : name}:${port}`;
}
