import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { NETWORK_MODES } from "../model/sandbox.ts";
import { APPROVAL_PRESETS, SANDBOX_MODES } from "../model/task.ts";
import { cluster } from "./cluster.ts";
import { choice, duration, readSettingsFile, section, texts, timeSpan, variableNames } from "./settings-file.ts";
import { toolServers } from "./tool-servers.ts";

const amount = z
  .string()
  .regex(/^(?=.*[1-9])\d+(\.\d+)?$/, "must be a number above 0, such as 2.50.")
  .transform(Number)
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
  approvals: choice(APPROVAL_PRESETS).optional(),
  runtimes: z
    .record(z.string().regex(/^\w[\w.-]*$/, "must be made of letters, digits, dots and dashes."), runtime)
    .default({}),
  sandbox: section({
    mode: choice(SANDBOX_MODES).default("auto"),
    network: choice(NETWORK_MODES).default("public"),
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
      }),
    )
    .default({}),
  toolServers,
  cluster,
  design: section({
    browser: z.string().optional(),
    disabled: z.array(section({ runtime: z.string(), model: z.string().optional(), reason: z.string() })).default([]),
  }).prefault({}),
  budget: section({ tokens: amount, cost: amount }).prefault({}),
  timeouts: section({
    startup: duration("30s"),
    turn: duration("24h"),
    request: duration("24h"),
    setup: duration("30m"),
    check: duration("30m"),
    delivery: duration("5m"),
    design: duration("10m"),
    rateLimit: timeSpan.optional(),
  }).prefault({}),
});

export type RuntimeSettings = z.infer<typeof runtime>;
export type HomeSettings = z.infer<typeof schema> & { file: string };

export function readHomeSettings(home: string): HomeSettings {
  const file = join(home, "config.yaml");
  return { ...readSettingsFile(file, schema), file };
}

/** A path as written in the settings: `~` is the user's home, and a relative one starts at the settings file. */
export function resolveSettingsPath(settings: HomeSettings, path: string): string {
  return resolve(dirname(settings.file), path.replace(/^~(?=\/|$)/, homedir));
}

/** What the user opens for the repository whose main checkout is at this real path, here or on the board's machine. */
export function openedFor(
  settings: HomeSettings,
  repository: string,
): Record<"env" | "allowHosts" | "readPaths" | "writePaths", string[]> {
  const matching = Object.entries(settings.repositories).flatMap(([key, additions]) => {
    const path = resolveSettingsPath(settings, key);
    return (existsSync(path) ? realpathSync(path) : path) === repository ? [additions] : [];
  });
  return {
    env: matching.flatMap(({ env }) => env),
    allowHosts: [settings, ...matching].flatMap(({ sandbox }) => sandbox.allowHosts),
    readPaths: [settings, ...matching].flatMap(({ sandbox }) => sandbox.readPaths),
    writePaths: [settings, ...matching].flatMap(({ sandbox }) => sandbox.writePaths),
  };
}
