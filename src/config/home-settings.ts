import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { NETWORK_MODES } from "../model/sandbox.ts";
import { APPROVAL_PRESETS, SANDBOX_MODES } from "../model/task.ts";
import { realPath } from "../process/paths.ts";
import { board } from "./board.ts";
import { branchPattern } from "./branch.ts";
import { cluster } from "./cluster.ts";
import { forges } from "./forges.ts";
import {
  amount,
  choice,
  duration,
  onOrOff,
  readSettingsFile,
  section,
  texts,
  timeSpan,
  variableNames,
  wholeNumber,
} from "./settings-file.ts";
import { toolServers } from "./tool-servers.ts";

const size = z
  .string()
  .toLowerCase()
  .regex(/^(?=.*[1-9])\d+(\.\d+)? ?[mgt]i?b$/, "must be a size with a unit, such as 512MB or 8GB.")
  .transform((text) => Math.round(Number.parseFloat(text) * 1024 ** (2 + "mgt".indexOf(/[mgt]/.exec(text)?.[0] ?? ""))))
  .optional();
const HOST = /^((\*\.)?[^\s:/*@?#[\]]+|\[[\da-f:.]+\])(:\d+)?$/i;
const hosts = z
  .array(
    z
      .string()
      .refine(
        (host) => HOST.test(host) && URL.canParse(`http://${host}`),
        "must be a host or host:port, such as localhost:5432 or *.example.com.",
      ),
  )
  .default([]);

const runtime = section({
  adapter: choice(["acp-stdio"]).optional(),
  command: z.string().min(1, "must not be empty.").optional(),
  args: z.array(z.string()).optional(),
  env: variableNames,
  statePaths: texts,
});

const schema = section({
  defaultRuntime: z.string().optional(),
  maxConcurrentRuns: z
    .string()
    .regex(/^[1-9]\d{0,3}$/, "must be a whole number from 1 to 9999.")
    .transform(Number)
    .prefault("8"),
  maxConcurrentChecks: wholeNumber.optional(),
  approvals: choice(APPROVAL_PRESETS).optional(),
  branch: branchPattern,
  notify: section({
    command: z.array(z.string().min(1, "must not be empty.")).min(1, "must name a program.").optional(),
    url: z
      .string()
      .refine(
        (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
        "must be an address that starts with https:// or http://.",
      )
      .optional(),
  }).prefault({}),
  runtimes: z
    .record(z.string().regex(/^\w[\w.-]*$/, "must be made of letters, digits, dots and dashes."), runtime)
    .default({}),
  sandbox: section({
    mode: choice(SANDBOX_MODES).default("auto"),
    network: choice(NETWORK_MODES).default("allowlist"),
    allowHosts: hosts,
    readPaths: texts,
    writePaths: texts,
  }).prefault({}),
  repositories: z
    .record(
      z.string(),
      section({
        sandbox: section({ allowHosts: hosts, readPaths: texts, writePaths: texts }).prefault({}),
        env: variableNames,
        branch: branchPattern,
        maxConcurrentChecks: wholeNumber.optional(),
      }),
    )
    .default({}),
  toolServers,
  board,
  cluster,
  forges,
  mcp: section({ repositories: texts, deliver: onOrOff }).prefault({}),
  design: section({
    browser: z.string().optional(),
    disabled: z.array(section({ runtime: z.string(), model: z.string().optional(), reason: z.string() })).default([]),
  }).prefault({}),
  budget: section({ tokens: amount, cost: amount }).prefault({}),
  limits: section({ memory: size, processes: wholeNumber.optional(), disk: size }).prefault({}),
  timeouts: section({
    startup: duration("30s"),
    turn: duration("24h"),
    request: duration("24h"),
    setup: duration("30m"),
    check: duration("30m"),
    delivery: duration("5m"),
    design: duration("10m"),
    poll: duration("15s"),
    rateLimit: timeSpan.optional(),
  }).prefault({}),
}).superRefine(({ forges, runtimes, repositories }, context) => {
  const listed = [...Object.values(runtimes), ...Object.values(repositories)].flatMap(({ env }) => env);
  const message = "is also listed under `env`, which would put it into a sandbox. Give the forge a token of its own.";
  for (const [host, { token }] of Object.entries(forges))
    if (token && listed.includes(token)) context.addIssue({ code: "custom", path: ["forges", host, "token"], message });
});

export type RuntimeSettings = z.infer<typeof runtime>;
export type HomeSettings = z.infer<typeof schema> & { file: string };

export function homeSettingsFile(home: string): string {
  return join(home, "config.yaml");
}

export function readHomeSettings(home: string): HomeSettings {
  const file = homeSettingsFile(home);
  return { ...readSettingsFile(file, schema), file };
}

/** A path as written in the settings: `~` is the user's home, and a relative one starts at the settings file. */
export function resolveSettingsPath(settings: HomeSettings, path: string): string {
  return resolve(dirname(settings.file), path.replace(/^~(?=\/|$)/, homedir));
}

/** The keys under `repositories` that name the main checkout at this real path. */
export function keysFor(settings: HomeSettings, repository: string): string[] {
  return Object.keys(settings.repositories).filter((key) => {
    const path = resolveSettingsPath(settings, key);
    return (realPath(path) ?? path) === repository;
  });
}

/** What the user opens for the repository whose main checkout is at this real path, here or on the board's machine. */
export function openedFor(
  settings: HomeSettings,
  repository: string,
): Record<"env" | "allowHosts" | "readPaths" | "writePaths", string[]> {
  const matching = keysFor(settings, repository).flatMap((key) => settings.repositories[key] ?? []);
  return {
    env: matching.flatMap(({ env }) => env),
    allowHosts: [settings, ...matching].flatMap(({ sandbox }) => sandbox.allowHosts),
    readPaths: [settings, ...matching].flatMap(({ sandbox }) => sandbox.readPaths),
    writePaths: [settings, ...matching].flatMap(({ sandbox }) => sandbox.writePaths),
  };
}
