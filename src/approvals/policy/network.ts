import { BlockList, isIPv6 } from "node:net";

const LOCAL_SUBNETS: [address: string, prefix: number][] = [
  ["0.0.0.0", 8],
  ["10.0.0.0", 8],
  ["100.64.0.0", 10],
  ["127.0.0.0", 8],
  ["169.254.0.0", 16],
  ["172.16.0.0", 12],
  ["192.168.0.0", 16],
  ["::", 127],
  ["fc00::", 7],
  ["fe80::", 10],
];

// A BlockList applies its IPv4 rules to v4-mapped addresses too.
const local = new BlockList();
for (const [address, prefix] of LOCAL_SUBNETS) local.addSubnet(address, prefix, familyOf(address));

/** Judges the host as written: no name is resolved. */
export function objectToUrl(url: string, allowHosts: string[]): string | null {
  const target = parseHost(url.trim().replace(/^[a-z][\w+.-]*:\/\/|^https?:/i, ""));
  if (target === null) return null;
  const address = target.name.replace(/^\[|\]$/g, "");
  if (!/(^|\.)localhost$/.test(address) && !local.check(address, familyOf(address))) return null;
  const port = target.port ?? (/^\s*(https|wss):/i.test(url) ? "443" : "80");
  const allowed = allowHosts.map(parseHost).some((host) => host?.name === target.name && (host.port ?? port) === port);
  return allowed ? null : `${target.name}:${port} is a local or private address`;
}

/** Parsed as HTTP whatever the scheme was, because `URL` normalises addresses only for schemes that it knows. */
function parseHost(text: string): { name: string; port: string | undefined } | null {
  // A port that is only known at run time must not hide the host.
  const rest = text.replace(/:\d*\*/, ":0");
  if (!URL.canParse(`http://${rest}`)) return null;
  const { hostname, port } = new URL(`http://${rest}`);
  // Each scheme drops its own default port, so it takes two to see every port.
  return { name: hostname.replace(/\.$/, ""), port: port || new URL(`https://${rest}`).port || undefined };
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIPv6(address) ? "ipv6" : "ipv4";
}
