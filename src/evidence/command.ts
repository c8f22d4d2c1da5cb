import { once } from "node:events";
import type { Readable } from "node:stream";
import type { Worktree } from "../git/worktree.ts";
import type { AgentLayer } from "../layers/agent-layer.ts";
import type { Layers } from "../layers/layers.ts";
import type { Entry } from "../model/event.ts";
import type { CommandResult } from "../model/evidence.ts";
import type { TaskSettings } from "../model/manifest.ts";
import type { Role } from "../model/sandbox.ts";
import { describeExit, formatDuration } from "../model/wording.ts";
import { TIMED_OUT, within } from "../process/time.ts";
import type { ProcessTree, Starter } from "../process/tree.ts";
import type { SandboxRequest } from "../sandbox/sandbox.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { RedactedStream } from "../secrets/stream.ts";
import type { CommandVariables } from "./variables.ts";

const KEPT_HEAD = 1024 * 1024;
const KEPT_TAIL = 256 * 1024;
const DRAIN_MS = 1000;

/** Where one program runs: a sandbox, if the task has one. */
export interface Enclosure extends Starter {
  /** Looks in a program's output for what the sandbox denied it, and journals that. `command` is one that failed. */
  explain(output: string, command?: string): void;
  /** Call it once the program's processes are gone. */
  close(): void;
}

/** Where one of Belay's commands runs. */
export interface Site
  extends Partial<Pick<SandboxRequest, "stack" | "overlaid" | "aliases" | "folders" | "readable" | "programs">> {
  worktree: Worktree;
  /** It gets the credentials of registries. Only for the setup of files that no agent has touched. */
  registries?: boolean;
}

export interface RunPlaces {
  /** Lasts as long as the run. */
  scratch: string;
  /** Where a disposable checkout goes. Those of checks that run side by side add a suffix to it. */
  checkout: string;
}

/** What Belay needs in order to run a command itself and say what it saw. */
export interface Observer {
  taskId: string;
  worktree: Worktree;
  settings: TaskSettings;
  /** No agent has had a hand in the worktree's files. */
  untouched: boolean;
  /** The user's own uncommitted work, whose setup may have the registries' credentials. */
  usersTree?: string | undefined;
  isStacked?: boolean | undefined;
  places: RunPlaces;
  layers: Layers;
  agentLayer: AgentLayer;
  variables: CommandVariables;
  processes: ProcessTree;
  redactor: Redactor;
  signal: AbortSignal;
  journal: { add(entry: Entry): void; flush(): Promise<void> };
  /** What it starts belongs to `processes`, which are the run's unless given. */
  enclose(role: Exclude<Role, "agent">, site: Site & { processes?: ProcessTree }): Promise<Enclosure>;
}

interface Step {
  role: Exclude<Role, "agent">;
  command: string;
  site: Site;
}

/** Runs a shell command, without the agent's keys, and ends whatever it leaves behind. */
export async function runCommand(
  observer: Observer,
  step: Step,
  onOutput: (text: string) => void,
): Promise<CommandResult> {
  const { role, command, site } = step;
  const enclosure = await observer.enclose(role, { ...site, processes: observer.processes });
  let lastWords = "";
  try {
    const result = await runIn(enclosure, observer, step, (text) => {
      lastWords = (lastWords + text).slice(-KEPT_TAIL);
      // A disposable checkout is gone by the time that anyone reads this.
      onOutput(text.replaceAll(site.worktree.path, () => observer.worktree.path));
    });
    if (result.failure) enclosure.explain(lastWords, command);
    if (result.failure && !observer.signal.aborted) await observer.variables.explain(site, `${command}\n${lastWords}`);
    return result;
  } finally {
    await observer.processes.end();
    enclosure.close();
  }
}

async function runIn(
  enclosure: Enclosure,
  { settings, variables, processes, redactor, signal }: Observer,
  { role, command, site }: Step,
  onOutput: (text: string) => void,
): Promise<CommandResult> {
  const limitMs = settings.timeouts[role === "setup" ? role : "check"];
  const began = performance.now();
  const { outer, inner } = variables.environment(role, site);
  // They travel under other names, since any user of the machine can read a program's arguments.
  const carried = Object.entries(inner).map(([name, value]) => [`BELAY_${name}`, value]);
  const unpack = Object.keys(inner).map((name) => `export ${name}="$BELAY_${name}"; unset BELAY_${name}; `);
  // One pipe for both streams keeps the output in the order that it was written.
  const { child, ready } = enclosure.start({
    executable: "/bin/sh",
    args: ["-c", `exec 2>&1 </dev/null; ${unpack.join("")}${command}`],
    cwd: site.worktree.path,
    env: { ...outer, ...Object.fromEntries(carried), CI: "1" },
  });
  const exited = once(child, "exit");
  // A sandbox that could not start has the better explanation.
  exited.catch(() => {});
  const output = keepEnds(redactor, onOutput);
  const closed = new Promise((resolve) => child.once("close", resolve));
  for (const stream of [child.stdout, child.stderr] as Readable[]) stream.setEncoding("utf8").on("data", output.write);

  const ending = await within(
    limitMs,
    ready.then(() => exited),
    signal,
  );
  const durationMs = Math.round(performance.now() - began);
  await processes.end();
  await within(DRAIN_MS, closed);
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  output.end();

  if (ending === TIMED_OUT)
    return { exitCode: null, failure: `ran past the limit of ${formatDuration(limitMs)}`, durationMs };
  if (ending === undefined) return { exitCode: null, failure: "was stopped", durationMs };
  const { exitCode, signalCode } = child;
  const failure = exitCode === 0 ? null : describeExit(exitCode, signalCode);
  return { exitCode, failure, durationMs };
}

/** Passes on the start of an output as it comes, and its end when it is known or asked for. Redaction comes before the cut. */
export function keepEnds(
  redactor: Redactor,
  onOutput: (text: string) => void,
): { write(text: string): void; catchUp(most: number): void; end(): void } {
  const stream = new RedactedStream(redactor);
  let passed = 0;
  let withheld = 0;
  let tail = "";
  const take = (text: string): void => {
    if (passed < KEPT_HEAD) {
      passed += text.length;
      if (text) onOutput(text);
    } else {
      withheld += text.length;
      tail = (tail + text).slice(-KEPT_TAIL);
    }
  };
  const catchUp = (most: number): void => {
    const kept = tail.slice(-most).toWellFormed();
    if (withheld > kept.length) onOutput(`\n[${withheld - kept.length} characters left out]\n`);
    if (kept) onOutput(kept);
    [withheld, tail] = [0, ""];
  };
  return {
    write: (text) => take(stream.write(text)),
    catchUp,
    end() {
      take(stream.end());
      catchUp(KEPT_TAIL);
    },
  };
}
