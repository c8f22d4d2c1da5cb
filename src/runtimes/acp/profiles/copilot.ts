import { join } from "node:path";
import type { PathRule } from "../../../model/sandbox.ts";
import { writeNote } from "../../../process/note.ts";
import { entriesOf, isAccessible } from "../../../process/paths.ts";
import { inHome, stateFolder, type Variables } from "../../footprint.ts";
import type { Profile } from "../../profile.ts";
import type { ServerDescriptor } from "../../tool-servers.ts";
import { COPILOT_VARIABLES } from "../../variables.ts";

const MODES = "https://agentclientprotocol.com/protocol/session-modes";
const GITHUB_HOSTS = ["api.github.com", "*.githubcopilot.com"];
const TELEMETRY_HOSTS = ["copilot-telemetry.githubusercontent.com", "collector.github.com", "default.exp-tas.com"];

export const copilot: Profile = {
  id: "copilot",
  aliases: [],
  label: "Copilot",
  tier: "registered-acp",
  adapter: "acp-stdio",
  command: "copilot",
  args: ["--acp", "--no-auto-update"],
  identity: { args: ["--help"], patterns: [/GitHub Copilot CLI/, /--acp\b/] },
  setsItselfUp: true,
  environment: { id: "belay/copilot-environment@v1", names: COPILOT_VARIABLES },
  // Whether it asks is a switch of its own, which a resumed session may have on.
  requiredControls: { mode: `${MODES}#agent`, allow_all: "off" },
  readOnly: { requiredControls: { mode: `${MODES}#plan`, allow_all: "off" } },
  footprint(env) {
    const folder = env.COPILOT_HOME || inHome(".copilot");
    const guarded = [
      "settings.json",
      "permissions-config.json",
      "copilot-instructions.md",
      "agents/",
      "extensions/",
      "hooks/",
      "installed-plugins/",
      "instructions/",
      "pkg/",
      "skills/",
    ];
    const servers = ["mcp-config.json", "lsp-config.json", "providers.json"].map((name) => join(folder, name));
    return {
      own: [
        ...stateFolder(folder, guarded, ["ide/"]),
        // It reports an empty one as an error.
        ...servers.map((path): PathRule => ({ path, access: "guard", keepMissing: true })),
        // A copy, because beside the sign-in it lists the trusted folders and the plugins.
        { path: join(folder, "config.json"), access: "copy", placeholder: "file" },
      ],
      settings: [join(folder, "settings.json"), ...servers],
      references: ["dollar"],
      instructions: [join(folder, "copilot-instructions.md")],
      borrows: unpackedReleases(env),
      hosts: accountHosts(env),
      backgroundHosts: [...GITHUB_HOSTS, ...TELEMETRY_HOSTS],
      keychain: true,
    };
  },
  guardedPaths: [
    ...["copilot", "hooks", "extensions", "mcp.json", "lsp.json"].map((name) => `.github/${name}`),
    ...[".claude/settings.json", ".claude/settings.local.json", ".mcp.json"],
  ],
  unasked: "reading files, its hooks, and what its settings allow",
  onReject: "ends its turn",
  liveUsage: ["tokens"],
  install: "run `npm install -g @github/copilot`",
  signIn:
    "run `copilot login` or set COPILOT_GITHUB_TOKEN. A sandbox reaches neither Linux's keyring nor the login of `gh`",
  resume: "copilot --resume",
  toolServerArgs,
  extensions: ["copilot/events@v1"],
};

/** GitHub's API takes uploads, so it is open only where Copilot cannot work without it: to check a GitHub account. */
function accountHosts({ COPILOT_PROVIDER_BASE_URL, COPILOT_GH_HOST, GH_HOST }: Variables): string[] {
  if (COPILOT_PROVIDER_BASE_URL) return [];
  const company = /[\w-]+\.ghe\.com$/.exec(COPILOT_GH_HOST || GH_HOST || "")?.[0];
  return company ? [company, `*.${company}`] : GITHUB_HOSTS;
}

/** It unpacks over 200 MB into its cache at its first start, and would do that again in every task. */
function unpackedReleases({ XDG_CACHE_HOME }: Variables): string[] {
  const cache = process.platform === "darwin" ? inHome("Library", "Caches") : XDG_CACHE_HOME || inHome(".cache");
  const releases = join(cache, "copilot", "pkg", `${process.platform}-${process.arch}`);
  return entriesOf(releases)
    .map(({ name }) => join(releases, name))
    .filter((release) => isAccessible(join(release, ".extraction-complete"), "read"));
}

/** It ignores a stdio server that comes with a session, and takes one only from a file that it reads as it starts. */
function toolServerArgs(toolServers: ServerDescriptor[], scratch: string): string[] {
  const servers = toolServers.flatMap((server) => {
    if (server.transport !== "stdio") return [];
    const { name, command, args, env, gateway } = server;
    return [[name, { type: "stdio", command, args, env, tools: ["*"], timeout: gateway?.limitMs }] as const];
  });
  if (servers.length === 0) return [];
  const file = join(scratch, "tool-servers.json");
  writeNote(file, { mcpServers: Object.fromEntries(servers) });
  return ["--additional-mcp-config", `@${file}`];
}
