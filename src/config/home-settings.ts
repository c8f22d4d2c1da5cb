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
  /** The protocol that it speaks. Only for an agent of your own, which needs it. */
  adapter: choice(["acp-stdio"]).optional(),
  /** Its program: a name on `PATH`, or a path. A built-in agent needs this only if it is not on `PATH`. */
  command: z.string().min(1, "must not be empty.").optional(),
  /** Its arguments. For a built-in agent they go before Belay's own, as `command: npx` would need. */
  args: z.array(z.string()).optional(),
  /** The exact names of more variables to pass to it, such as that of its key. */
  env: variableNames,
  /** Where it keeps its sign-in and sessions. They are writable in its sandbox, and hidden from all others. */
  statePaths: texts,
});

/** What the user can open for all repositories, and for one. */
const openings = {
  /** More hosts that a sandbox may reach without asking, each as `host` or `host:port`. One may start with `*.`. */
  allowHosts: hosts,
  /** More of your files and folders that a sandbox may read. */
  readPaths: texts,
  /** More of your files and folders that a sandbox may write. */
  writePaths: texts,
};

/** The reference and the JSON Schema are made from this, and from the doc comment of each key. */
export const homeSettings = section({
  /** The agent to use when a command names none. Without it, Belay uses the only one that is installed. */
  defaultRuntime: z.string().optional(),
  /** How many agents may run at once on one machine. Further runs wait. */
  maxConcurrentRuns: z
    .string()
    .regex(/^[1-9]\d{0,3}$/, "must be a whole number from 1 to 9999.")
    .transform(Number)
    .prefault("8"),
  /**
   * How many of a task's checks may run at once. The default is 1. Above that, each has a checkout of its own, and so
   * sees nothing that another one built.
   */
  maxConcurrentChecks: wholeNumber.optional(),
  /** What an agent may do without asking. The default is `auto` in a sandbox, and `ask` without one. */
  approvals: choice(APPROVAL_PRESETS).optional(),
  /**
   * The name of a task's branch, which may have `{id}`, `{slug}` and `{issue}`. The default is
   * `belay/{id}-{slug}`.
   */
  branch: branchPattern,
  /** How Belay tells you that a task needs you, has failed or has finished. */
  notify: section({
    /** A program and its arguments. It gets one line of JSON on its standard input. */
    command: z.array(z.string().min(1, "must not be empty.")).min(1, "must name a program.").optional(),
    /** An address that gets the same JSON as a `POST`. */
    url: z
      .string()
      .refine(
        (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
        "must be an address that starts with https:// or http://.",
      )
      .optional(),
  }).prefault({}),
  /** Changes to the built-in agents, and ACP agents of your own, each under its id. */
  runtimes: z
    .record(z.string().regex(/^\w[\w.-]*$/, "must be made of letters, digits, dots and dashes."), runtime)
    .default({}),
  /** What confines agents, setup and checks. */
  sandbox: section({
    /**
     * `auto` confines where this machine can, `required` refuses to run where it cannot, and `off` never confines.
     */
    mode: choice(SANDBOX_MODES).default("auto"),
    /**
     * `allowlist` allows the usual hosts and `allowHosts`, and asks about others. `public` allows every public
     * host. `host` gives the machine's own network, and the run then counts as unconfined.
     */
    network: choice(NETWORK_MODES).default("allowlist"),
    ...openings,
  }).prefault({}),
  /** Your additions for one repository, under the path of its main checkout. */
  repositories: z
    .record(
      z.string(),
      section({
        /** What its sandboxes get, besides what all get. */
        sandbox: section(openings).prefault({}),
        /** The names of variables that reach its setup, checks, previews and agent. */
        env: variableNames,
        /** The name of its tasks' branches. This wins over the repository's own setting. */
        branch: branchPattern,
        /** How many of a task's checks may run at once. This wins over the repository's own setting. */
        maxConcurrentChecks: wholeNumber.optional(),
      }),
    )
    .default({}),
  /** MCP servers whose tools every agent gets, each under a name. */
  toolServers,
  /** How a paired phone reaches the board. It is off by default. */
  board,
  /** Remote runs on other machines. They are off by default. */
  cluster,
  /** Forges that Belay does not know by itself, each under the host that a remote names. */
  forges,
  /** What another agent may reach and do through Belay's MCP server. */
  mcp: section({
    /** The main checkouts that it may work in, besides the one that the server was started in. */
    repositories: texts,
    /** Whether it may merge and open pull requests. */
    deliver: onOrOff,
  }).prefault({}),
  /** Designs, in which an agent makes a web page. */
  design: section({
    /** The path of Chromium or Chrome, if it is not on `PATH`. */
    browser: z.string().optional(),
    /** Agents or models that must not be used for designs. */
    disabled: z
      .array(
        section({
          /** The agent. */
          runtime: z.string(),
          /** One of its models. Without this, all of them. */
          model: z.string().optional(),
          /** Why, which is shown to whoever chooses it. */
          reason: z.string(),
        }),
      )
      .default([]),
  }).prefault({}),
  /** What one run may use, as its agent reports it. There is no budget by default. */
  budget: section({
    /** The input and output tokens of one run, as its agent reports them. There is no limit by default. */
    tokens: amount,
    /** The cost of one run, in the currency that its agent reports. There is no limit by default. */
    cost: amount,
  }).prefault({}),
  /** What one run may take of the machine. A run that passes a limit is killed. */
  limits: section({
    /** The memory of one run's processes, such as `8GB`. The default is 75% of the machine's. */
    memory: size,
    /** The processes of one run. The default is 4,096. */
    processes: wholeNumber.optional(),
    /**
     * The disk that a task's worktree, layers and temporary files take. The default is 100 GB, or 90% of what is
     * free when the run starts.
     */
    disk: size,
  }).prefault({}),
  /** How long things may take. Each is a number with `ms`, `s`, `m` or `h`, up to `480h`. */
  timeouts: section({
    /** The time for each request while an agent starts, and for a sandbox to start. */
    startup: duration("30s"),
    /** The time for one turn. */
    turn: duration("24h"),
    /** How long a request waits for a decision. */
    request: duration("24h"),
    /** The time for setup. */
    setup: duration("30m"),
    /** The time for one check, or for a commit's hooks. */
    check: duration("30m"),
    /** The time for signing, pushing, or one step on a forge. */
    delivery: duration("5m"),
    /** The time for one turn of a design. */
    design: duration("10m"),
    /**
     * The first pause between looks at a pull request. The longer ones, and those at a usage limit, are multiples
     * of it.
     */
    poll: duration("15s"),
    /** How long an agent may wait at a rate limit. The default is `2m`. */
    rateLimit: timeSpan.optional(),
  }).prefault({}),
}).superRefine(({ forges, runtimes, repositories }, context) => {
  const listed = [...Object.values(runtimes), ...Object.values(repositories)].flatMap(({ env }) => env);
  const message = "is also listed under `env`, which would put it into a sandbox. Give the forge a token of its own.";
  for (const [host, { token }] of Object.entries(forges))
    if (token && listed.includes(token)) context.addIssue({ code: "custom", path: ["forges", host, "token"], message });
});

export type RuntimeSettings = z.infer<typeof runtime>;
export type HomeSettings = z.infer<typeof homeSettings> & { file: string };

export function homeSettingsFile(home: string): string {
  return join(home, "config.yaml");
}

export function readHomeSettings(home: string): HomeSettings {
  const file = homeSettingsFile(home);
  return { ...readSettingsFile(file, homeSettings), file };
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
