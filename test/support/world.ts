import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { processes } from "../../src/process/table.ts";
import { cliIn } from "./cli.ts";
import { createRepository, scratchFolder, until, writeFiles } from "./scratch.ts";

export const FAKE_AGENT = fileURLToPath(new URL("fake-agent.mjs", import.meta.url));

interface Setting {
  /** Committed to the repository. Null leaves it without a commit. */
  files?: Record<string, string | Buffer> | null;
  /** Added to the home's settings. */
  settings?: object;
  /** In Belay's environment. */
  env?: Record<string, string>;
  /** The names that the fake runtime is given. */
  passed?: string[];
  /** For the script, as `agent.data`. */
  data?: unknown;
}

/** A script's functions run in the agent's process, so they can use nothing of the test but `agent.data`. */
function toSource(value: unknown): string {
  if (typeof value === "function") return String(value);
  if (value === null || typeof value !== "object" || Array.isArray(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${toSource(item)}`)}}`;
}

/** A home, a repository, and a fake runtime that follows `script`. See fake-agent.mjs for what a script can do. */
export function createWorld(script: object = {}, { files, settings, env, passed = [], data }: Setting = {}) {
  const root = scratchFolder();
  const [home, user, agentFolder] = ["home", "user", "agent"].map((name) => join(root, name));
  const repository = createRepository(join(root, "repository"), files);
  const fake = { adapter: "acp-stdio", command: process.execPath, args: [FAKE_AGENT, agentFolder], env: passed };
  const configure = (more?: object) =>
    writeFiles(home, {
      "config.yaml": stringify({ defaultRuntime: "fake", runtimes: { fake }, sandbox: { mode: "off" }, ...more }),
    });
  const rescript = (next: object) =>
    writeFiles(agentFolder, {
      "script.mjs": `export default ${toSource(next)};\nexport const data = ${JSON.stringify(data)};`,
    });
  configure(settings);
  rescript(script);
  writeFiles(user, { ".gitconfig": "" });

  const environment = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: user,
    BELAY_HOME: home,
    GIT_CONFIG_NOSYSTEM: "1",
    ...env,
  };
  const cli = cliIn({ cwd: repository, env: environment, inProcess: !env?.NODE_OPTIONS });
  const log = () => {
    const file = join(agentFolder, "log.jsonl");
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  };
  const received = (method: string) => log().filter((entry) => entry.method === method);

  return {
    ...cli,
    root,
    home,
    user,
    repository,
    agentFolder,
    environment,
    fake,
    configure,
    rescript,
    log,
    received,
    /** The supervisors, and the commands that `start` has started. */
    processes: () => processes.list(`BELAY_HOME=${home}`).flatMap(({ pid, marked }) => (marked ? pid : [])),
    run: (...flags: string[]) => cli.belay("run", "do the work", "--json", ...flags),
    detach: (...flags: string[]) => cli.json("run", "do the work", "--detach", ...flags),
    prompts: () => received("session/prompt").map(({ params }) => params.prompt[0].text),
    noted: (note: string) => until(() => log().find((entry) => entry.note === note)),
    openGate: (name: string) => writeFiles(agentFolder, { [name]: "" }),
  };
}

export function isRunning(pid: number) {
  return processes.get(pid) !== undefined;
}

export async function killHard(pid: number) {
  process.kill(pid, "SIGKILL");
  await until(() => !isRunning(pid));
}
