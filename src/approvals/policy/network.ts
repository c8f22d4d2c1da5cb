import { formatTarget, isListed, isLocal, parseHost } from "../../sandbox/hosts.ts";

/** Judges the host as written: no name is resolved. */
export function objectToUrl(url: string, allowHosts: string[]): string | null {
  // A port that is only known at run time must not hide the host.
  const host = parseHost(
    url
      .trim()
      .replace(/^[a-z][\w+.-]*:\/\/|^https?:/i, "")
      .replace(/:\d*\*/, ":0"),
  );
  if (host === null || !isLocal(host.name)) return null;
  const target = { name: host.name, port: host.port ?? (/^\s*(https|wss):/i.test(url) ? 443 : 80) };
  return isListed(allowHosts, target) ? null : `${formatTarget(target)} is a local or private address`;
}
