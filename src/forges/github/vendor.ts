import { join } from "node:path";
import { Api, type Call, type Reply } from "../api.ts";
import type { Forge, Host, Vendor } from "../forge.ts";
import { configHome, isInstalled, namesHost, readToolSettings, type Tool, toolTransport } from "../tool.ts";
import { GitHub } from "./forge.ts";
import { isRateLimited } from "./graphql.ts";

const OWN_HOSTS = /^(github\.com|[\w.-]+\.ghe\.com)$/i;
/** The exit code of `gh`. */
const NOT_SIGNED_IN = 4;
/** Named, so that a newer `gh` does not change the replies. */
const VERSION = "--header=X-GitHub-Api-Version: 2022-11-28";

export const github: Vendor = {
  name: "GitHub",
  serves,
  templates: [".github/pull_request_template.md", "pull_request_template.md", "docs/pull_request_template.md"],
  defaultKey: "gh-resolved",
  projectVariable: { name: "GH_REPO", host: () => process.env.GH_HOST || "github.com" },
  connect,
};

async function serves(host: string): Promise<boolean> {
  // Also without `gh`, so that the user is told to install it.
  if (OWN_HOSTS.test(host)) return true;
  const folder = process.env.GH_CONFIG_DIR || join(configHome(), "gh");
  const hosts = [process.env.GH_HOST, ...Object.keys(readToolSettings([join(folder, "hosts.yml")]))];
  return hosts.some((each) => namesHost(each, host)) && isInstalled("gh");
}

function connect(host: Host, signal: AbortSignal): Forge {
  const transport = toolTransport(toolFor(host), host, signal);
  async function send(call: Call): Promise<Reply> {
    const reply = await transport.send(call);
    return call.path === "graphql" && isRateLimited(reply.text) ? { ...reply, status: 429 } : reply;
  }
  return new GitHub(new Api({ ...transport, send }, signal), signal);
}

function toolFor({ url }: Host): Tool {
  const { host, hostname } = new URL(url);
  const isPlain = url.toLowerCase() === `https://${hostname}`;
  const addressOf = (path: string): string => `${url}/api/${path === "graphql" ? path : `v3/${path}`}`;
  return {
    program: "gh",
    forge: `GitHub at ${host}`,
    login: host === "github.com" ? "gh auth login" : `gh auth login --hostname ${host}`,
    env: {
      GH_HOST: host,
      GH_PROMPT_DISABLED: "1",
      GH_NO_UPDATE_NOTIFIER: "1",
      GH_TELEMETRY: "false",
      GH_FORCE_TTY: undefined,
      GH_DEBUG: undefined,
    },
    tokenEnv: (token) => ({ [OWN_HOSTS.test(host) ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN"]: token }),
    // `--hostname` takes neither a port nor a scheme.
    locate: (path) => (isPlain ? [VERSION, `--hostname=${host}`, path] : [VERSION, addressOf(path)]),
    isSignedOut: ({ code }) => code === NOT_SIGNED_IN,
  };
}
