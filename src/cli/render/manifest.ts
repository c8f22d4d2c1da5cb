import { existsSync } from "node:fs";
import { programVariables } from "../../environment/passed.ts";
import type { LaunchManifest } from "../../model/manifest.ts";
import { isConfined } from "../../model/sandbox.ts";
import { describeConfinement, safeLine } from "../../model/wording.ts";
import { indent, labelled } from "../text.ts";
import { describeToolServer } from "./tool-servers.ts";

export function renderManifest({
  launcher,
  runtime,
  workspace,
  settings,
  toolServers,
  sandbox,
  warnings,
  digest,
}: LaunchManifest): string {
  const supported = Object.entries(runtime.operations).flatMap(([name, state]) => (state === "supported" ? name : []));
  const rows = [
    [
      "runtime",
      [launcher.runtime, runtime.agent && `(${runtime.agent.name} ${runtime.agent.version})`].filter(Boolean).join(" "),
    ],
    ["command", [launcher.executable, ...launcher.args].join(" ")],
    ["supports", supported.join(", ")],
    ["model", [settings.model ?? "the agent's default", settings.effort].filter(Boolean).join(", effort ")],
    ["repository", `${workspace.repository} at ${workspace.baseCommit.slice(0, 12)}`],
    ["approvals", settings.approvals],
    ...sandboxRows(sandbox),
    [
      "budget",
      Object.entries(settings.budget)
        .flatMap(([kind, limit]) => (limit === null ? [] : `${kind} ${limit}`))
        .join(", ") || "none",
    ],
    ["variables", Object.keys(programVariables(launcher.environment.names)).sort().join(" ")],
    ...toolServers.map((server) => ["tools", describeToolServer(server)]),
    ["setup", settings.setup ?? "none"],
    ["checks", settings.checks.map(({ command }) => command).join(" · ") || "none"],
    ...warnings.map((warning) => ["warning", warning]),
    ["digest", digest],
  ];
  return `Nothing was started. This is what would be:\n${indent(labelled(rows.map((row) => row.map(safeLine))))}`;
}

function sandboxRows(sandbox: LaunchManifest["sandbox"]): string[][] {
  if (!sandbox) return [["sandbox", "unconfined: the agent has your rights"]];
  const { paths, network, allowHosts, endpoints } = sandbox.policy;
  const writable = paths.flatMap(({ path, access }) => (access === "write" ? path : []));
  const shown = paths.flatMap(({ path, access }) =>
    ["read", "scrub"].includes(access) && existsSync(path) ? path : [],
  );
  return [
    ["sandbox", `${describeConfinement({ confined: isConfined(sandbox.policy), network })}, by ${sandbox.mechanism}`],
    ["readable", ["the system", "your toolchains", ...shown].join(", ")],
    ["writable", ["the worktree", "a home of its own", "a temporary folder", ...writable].join(", ")],
    ["network", [network, ...(network === "host" ? [] : [...endpoints, ...allowHosts])].join(", ")],
  ];
}
