// Which forge a remote or a link is on. It asks no server, and a host that nobody has named gets no token.

import type { ForgeSettings } from "../config/forges.ts";
import { addressesOf, type RemoteAddress, type Use } from "../git/address.ts";
import type { GitPlace } from "../git/git.ts";
import { BelayError } from "../model/error.ts";
import type { Forge, Host, Reference, Vendor } from "./forge.ts";
import { FORGE_KINDS } from "./names.ts";
import { VENDORS } from "./vendors.ts";

const NUMBERED = /^(.+?)(?:\/-)?\/(issues|work_items|pulls?|merge_requests)\/(\d{1,9})(?:\/.*)?$/;
const PROJECT_PATH = /^(?!.*(^|\/)\.\.?(\/|$))[\w.-]+(\/[\w.-]+)+$/;
/** Forges take SSH on port 443 under such a name. */
const SSH_PREFIX = /^(alt)?ssh\./;

export interface Site {
  vendor: Vendor;
  host: Host;
  forge: Forge;
}

export interface Located extends Site {
  project: string;
}

export interface Lookup {
  forges: ForgeSettings;
  signal: AbortSignal;
}

export async function locateRemote(
  place: GitPlace,
  remote: string,
  lookup: Lookup,
  use?: Use,
): Promise<Located | undefined> {
  for (const address of await addressesOf(place, remote, use)) {
    const located = await locateAddress(address, lookup);
    if (located) return located;
  }
  return undefined;
}

/** For the link of an issue or a pull request. */
export async function locateLink(link: string, lookup: Lookup): Promise<Site & Reference & { isIssue: boolean }> {
  const url = /^https?:/i.test(link) && URL.canParse(link) ? new URL(link) : undefined;
  const [, path, kind = "", number] = NUMBERED.exec(url?.pathname.slice(1) ?? "") ?? [];
  if (!url || !path)
    throw new BelayError("usage", "That is no number or link of an issue.", "give one.", { option: "issue" });
  const located = await locateAddress({ host: url.hostname, port: url.port, path, isSsh: false }, lookup);
  if (!located) throw unknownForge(url.host);
  return { ...located, number: Number(number), isIssue: /issues|work_items/.test(kind) };
}

/** The project that a variable of a forge's tool names, if one does. */
export async function locateNamed(lookup: Lookup): Promise<Located | undefined> {
  for (const kind of FORGE_KINDS) {
    const vendor = await VENDORS[kind]();
    const parts = process.env[vendor.projectVariable?.name ?? ""]?.replace(/^https?:\/\//, "").split("/") ?? [];
    if (!vendor.projectVariable || parts.length < 2) continue;
    const host = { url: `https://${parts.length > 2 ? parts.shift() : vendor.projectVariable.host()}` };
    return { vendor, host, forge: vendor.connect(host, lookup.signal), project: parts.join("/") };
  }
  return undefined;
}

export function unknownForge(what: string): BelayError {
  const hint = "name its host under `forges` in Belay's settings.";
  return new BelayError("forge-unavailable", `Belay knows of no forge at ${what}.`, hint);
}

export function isSameProject(
  one: Pick<Located, "host" | "project">,
  other: Pick<Located, "host" | "project">,
): boolean {
  return one.host.url === other.host.url && one.project.toLowerCase() === other.project.toLowerCase();
}

async function locateAddress(address: RemoteAddress, { forges, signal }: Lookup): Promise<Located | undefined> {
  const found = (await findListed(address, forges)) ?? (await findKnown(address));
  if (!found) return undefined;
  const { vendor } = found;
  const host = { ...found.host, foreign: Object.values(forges).flatMap(({ token }) => token ?? []) };
  // A forge can be served below a path, which only its web addresses have.
  const prefix = `${new URL(host.url).pathname.slice(1)}/`;
  const project = !address.isSsh && address.path.startsWith(prefix) ? address.path.slice(prefix.length) : address.path;
  return PROJECT_PATH.test(project) ? { vendor, host, forge: vendor.connect(host, signal), project } : undefined;
}

async function findListed(
  { host, port }: RemoteAddress,
  forges: ForgeSettings,
): Promise<Omit<Site, "forge"> | undefined> {
  const listed = Object.entries(forges).map(([written, entry]) => {
    const key = written.toLowerCase();
    const url = entry.url ?? `https://${key}`;
    return { ...entry, url, names: [key, new URL(url).host] };
  });
  const having = (name: string): typeof listed => listed.filter(({ names }) => names.includes(name));
  const [found] = [...having(`${host}:${port}`), ...having(host)];
  return found && { vendor: await VENDORS[found.kind](), host: { url: found.url, token: found.token } };
}

async function findKnown({ host, port, isSsh }: RemoteAddress): Promise<Omit<Site, "forge"> | undefined> {
  const names = isSsh ? [host.replace(SSH_PREFIX, ""), host] : [port ? `${host}:${port}` : host];
  for (const name of new Set(names))
    for (const kind of FORGE_KINDS) {
      const vendor = await VENDORS[kind]();
      if (await vendor.serves(name)) return { vendor, host: { url: `https://${name}` } };
    }
  return undefined;
}
