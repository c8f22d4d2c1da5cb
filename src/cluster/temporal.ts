import { createRequire } from "node:module";
import { unescape as decoded } from "node:querystring";
import type { ProxyConfig } from "@temporalio/worker";
import type { HomeSettings } from "../config/home-settings.ts";
import { readPem } from "../config/pem.ts";
import { BelayError, toProblem } from "../model/error.ts";
import { parseHost } from "../sandbox/hosts.ts";
import { upstreamFor } from "../sandbox/upstream.ts";

const SDK = "@temporalio/worker";
const DEFAULT_PORT = 7233;

export interface Sdk {
  worker: typeof import("@temporalio/worker");
  client: typeof import("@temporalio/client");
  activity: typeof import("@temporalio/activity");
  /** The file of the workflow library that goes with them. */
  workflowLibrary: string;
}

export interface Link {
  address: string;
  apiKey: string | undefined;
  proxy: ProxyConfig | undefined;
  tls: false | { serverRootCACertificate?: Buffer; clientCertPair?: { crt: Buffer; key: Buffer } };
}

let loaded: Sdk | undefined;

/** The other parts are taken from beside the worker's, so that one package is enough and all versions match. */
export function loadSdk(): Sdk {
  if (loaded) return loaded;
  const load = createRequire(locateSdk());
  const worker: Sdk["worker"] = load(SDK);
  // Belay reports failures itself, and decides what a signal means.
  const logging = { filter: worker.makeTelemetryFilterString({ core: "ERROR", other: "ERROR" }), forward: {} };
  const logger = new worker.DefaultLogger("ERROR", () => {});
  worker.Runtime.install({ shutdownSignals: [], logger, telemetryOptions: { logging } });
  loaded = {
    worker,
    client: load("@temporalio/client"),
    activity: load("@temporalio/activity"),
    workflowLibrary: load.resolve("@temporalio/workflow"),
  };
  return loaded;
}

function locateSdk(): string {
  try {
    return createRequire(import.meta.url).resolve(SDK);
  } catch (cause) {
    const hint = `install it beside Belay, as with \`npm install -g ${SDK}\`, then start this board or worker again.`;
    throw new BelayError("temporal-missing", "Remote runs need Temporal's SDK, which is not installed.", hint, {
      cause,
    });
  }
}

/** An API key or any certificate turns TLS on. */
export function linkTo(settings: HomeSettings, address: string): Link {
  const { tls, ca, certificate, key } = settings.cluster;
  const apiKey = process.env.TEMPORAL_API_KEY || undefined;
  const proxy = proxyTo(address);
  if (!tls && !ca && !certificate && !apiKey) return { address, apiKey, proxy, tls: false };
  const read = (path: string): Buffer => readPem(settings, path);
  const clientCertPair = certificate && key ? { crt: read(certificate), key: read(key) } : undefined;
  return { address, apiKey, proxy, tls: { serverRootCACertificate: ca ? read(ca) : undefined, clientCertPair } };
}

function proxyTo(address: string): Link["proxy"] {
  const { name = "", port = DEFAULT_PORT } = parseHost(address) ?? {};
  const upstream = upstreamFor({ name, port }, "https", process.env);
  if (!upstream) return undefined;
  // Temporal's client, unlike its worker, takes a proxy only from a variable.
  process.env.grpc_proxy = upstream.href;
  const { protocol, hostname, username, password } = upstream;
  const basicAuth = username ? { username: decoded(username), password: decoded(password) } : undefined;
  return { type: "http-connect", targetHost: `${protocol}//${hostname}:${upstream.port || 80}`, basicAuth };
}

export function unreachable({ address }: Link, cause: unknown): BelayError {
  const hint =
    "start it, as with `temporal server start-dev`, or check the address, namespace and TLS under `cluster`.";
  const [reason] = toProblem(cause).message.split(/\.? Resolution note|\n/);
  return new BelayError("temporal-unreachable", `Temporal at ${address} cannot be used: ${reason}`, hint, { cause });
}
