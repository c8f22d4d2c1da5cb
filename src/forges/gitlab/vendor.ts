import { homedir } from "node:os";
import { join } from "node:path";
import { isObject } from "../../model/json.ts";
import { Api } from "../api.ts";
import type { Host, Vendor } from "../forge.ts";
import { configHome, isInstalled, namesHost, readToolSettings, type Tool, toolTransport } from "../tool.ts";
import { GitLab } from "./forge.ts";

export const gitlab: Vendor = {
  name: "GitLab",
  serves,
  templates: [".gitlab/merge_request_templates/default.md"],
  defaultKey: "glab-resolved",
  connect: (host, signal) => new GitLab(new Api(toolTransport(toolFor(host), host, signal), signal), signal),
};

async function serves(host: string): Promise<boolean> {
  // Also without `glab`, so that the user is told to install it.
  if (host.toLowerCase() === "gitlab.com") return true;
  const hosts = [namedHost(), ...Object.keys(configuredHosts())];
  return hosts.some((each) => namesHost(each, host)) && isInstalled("glab");
}

function namedHost(): string | undefined {
  const { GITLAB_HOST, GITLAB_URI, GL_HOST } = process.env;
  return GITLAB_HOST || GITLAB_URI || GL_HOST;
}

/** From the places where `glab` looks, in its order. */
function configuredHosts(): Record<string, unknown> {
  const { GLAB_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  const isMacDefault = process.platform === "darwin" && !XDG_CONFIG_HOME;
  const homes = [
    join(homedir(), ".config"),
    isMacDefault ? join(homedir(), "Library/Application Support") : configHome(),
  ];
  const folders = GLAB_CONFIG_DIR ? [GLAB_CONFIG_DIR] : homes.map((home) => join(home, "glab-cli"));
  const { hosts } = readToolSettings(folders.map((folder) => join(folder, "config.yml")));
  return isObject(hosts) ? hosts : {};
}

function toolFor({ url }: Host): Tool {
  const { host, hostname } = new URL(url);
  const isPlain = url.toLowerCase() === `https://${hostname}`;
  const name = isPlain ? host : nameInSettings(url);
  return {
    program: "glab",
    forge: `GitLab at ${host}`,
    login: `glab auth login --hostname ${name}`,
    env: {
      GITLAB_HOST: name,
      GLAB_NO_PROMPT: "true",
      GLAB_CHECK_UPDATE: "false",
      GLAB_SEND_TELEMETRY: "false",
      GLAB_DEBUG: undefined,
      GLAB_DEBUG_HTTP: undefined,
      GITLAB_REPO: undefined,
    },
    // `glab` sends these to any host, and they are meant for the one that the user's variables name.
    foreign: namedHost() && !namesHost(namedHost(), host) ? ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN"] : [],
    // After a sign-in through the browser, `glab` would try to refresh this token as if it came from there.
    tokenEnv: (token) => ({ GITLAB_TOKEN: token, IS_OAUTH2: "false", GLAB_IS_OAUTH2: "false" }),
    // `--hostname` takes no port, path or scheme. Then GITLAB_HOST chooses the sign-in, and the address is given whole.
    locate: (path) => (isPlain ? [`--hostname=${host}`, path] : [`${url}/api/v4/${path}`]),
    isSignedOut: ({ complaint }) => /unauthenticated|oauth2|invalid_grant/i.test(complaint),
  };
}

/** `glab` may keep the sign-in for a port or a sub-path under the whole address, or under a name with an `api_host`. */
function nameInSettings(url: string): string {
  const address = url.replace(/^\w+:\/\//, "");
  const found = Object.entries(configuredHosts()).find(
    ([name, settings]) => name === address || (isObject(settings) && settings.api_host === address),
  );
  return found?.[0] ?? new URL(url).host;
}
