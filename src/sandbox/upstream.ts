import { isIP } from "node:net";
import { BelayError } from "../model/error.ts";
import { isListed, isLoopback, type Target } from "./hosts.ts";

/** The proxy through which this machine reaches a target, if it uses one. */
export function upstreamFor(target: Target, scheme: "http" | "https", env: NodeJS.ProcessEnv): URL | undefined {
  const variable = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const written = variable(`${scheme}_proxy`) ?? variable("all_proxy");
  const exempt = (variable("no_proxy") ?? "").split(/[\s,]+/).filter(Boolean);
  const entries = exempt
    .map((entry) => entry.replace(/^\*?\./, ""))
    .flatMap((name) => (isIP(name) ? name : [name, `*.${name}`]));
  if (!written || exempt.includes("*") || isLoopback(target.name) || isListed(entries, target)) return undefined;
  const address = written.includes("://") ? written : `http://${written}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  const message = "This machine's proxy variables name no HTTP or HTTPS proxy, which is all that Belay can go through.";
  throw new BelayError(
    "proxy-unsupported",
    message,
    "name one, or list the host in NO_PROXY. For a sandbox, `sandbox.network: host` also does.",
  );
}
