import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import type * as Undici from "undici";
import { parseHost } from "./hosts.ts";
import { upstreamFor } from "./upstream.ts";

/** OpenSSL finds the certificates of a folder by such names. */
const HASHED_NAME = /^[\da-f]{8}\.\d+$/;

/** By proxy, with "" for none. */
const dispatchers = new Map<string, Undici.Dispatcher>();

/** A bundle of its own, because it is large and few runs need it. */
const undici = (): typeof Undici => createRequire(import.meta.url)("#undici");

/** `fetch` for Belay's own requests. Node's own ignores the proxy variables, `SSL_CERT_FILE` and `SSL_CERT_DIR`. */
export async function fetchOutside(address: string | URL, init: RequestInit): Promise<Response> {
  const url = new URL(address);
  const secure = url.protocol === "https:";
  const target = { name: parseHost(url.host)?.name ?? "", port: Number(url.port || (secure ? 443 : 80)) };
  const proxy = upstreamFor(target, secure ? "https" : "http", process.env)?.href ?? "";
  const dispatcher = dispatchers.get(proxy) ?? dispatcherFor(proxy);
  dispatchers.set(proxy, dispatcher);
  // The library declares its own copies of the standard types.
  return (await undici().fetch(url, { ...(init as object), dispatcher })) as unknown as Response;
}

function dispatcherFor(proxy: string): Undici.Dispatcher {
  const { Agent, ProxyAgent } = undici();
  const tls = { ca: authorities() };
  // Many proxies allow a tunnel only to port 443, so plain HTTP is forwarded.
  return proxy
    ? new ProxyAgent({ uri: proxy, proxyTunnel: false, requestTls: tls, proxyTls: tls })
    : new Agent({ connect: tls });
}

/** Nothing if Node's own choice is complete. */
function authorities(): string[] | undefined {
  const { SSL_CERT_FILE = "", SSL_CERT_DIR = "", NODE_EXTRA_CA_CERTS = "" } = process.env;
  if (!SSL_CERT_FILE && !SSL_CERT_DIR) return undefined;
  const inFolders = SSL_CERT_DIR.split(":")
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder).flatMap((name) => (HASHED_NAME.test(name) ? join(folder, name) : [])));
  const files = [NODE_EXTRA_CA_CERTS, SSL_CERT_FILE, ...inFolders].filter(existsSync);
  return [...rootCertificates, ...files.map((file) => readFileSync(file, "utf8"))];
}
