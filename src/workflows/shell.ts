// A person's own shell in a task's sandbox. It is a run, so it has the task to itself and is recovered like any other.

import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { ignore } from "../diagnostics/log.ts";
import { during } from "../diagnostics/progress.ts";
import { followRepository } from "../git/directory.ts";
import type { Caller } from "../model/actor.ts";
import { Failure, toError } from "../model/error.ts";
import { pickVariables } from "../process/environment.ts";
import { replaceFile } from "../process/note.ts";
import { quoteWord } from "../process/shell.ts";
import { aborted, within } from "../process/time.ts";
import { readAssignment } from "../runs/assignment.ts";
import { startWaiting } from "../runs/dispatch.ts";
import { localPort } from "../runs/local-port.ts";
import { isStopped, STOPPED } from "../runs/outcome.ts";
import { answerFor } from "../runs/ownership.ts";
import { settleRun } from "../runs/queue.ts";
import { only } from "../runs/steps.ts";
import type { Supervised } from "../runs/supervise.ts";
import { supervise } from "../runs/supervise.ts";
import { takeFromSandbox } from "../runs/take-from-sandbox.ts";
import { checkpointOf } from "../runs/workspace.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { claimJob } from "../tasks/enqueue.ts";
import { idleWorktree } from "../tasks/history.ts";
import { homePort } from "./home-port.ts";

const DRAIN_MS = 1000;
const STOPPED_CODE = 130;

/** The caller's end of the shell. */
export interface Terminal {
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
  /** Set for a real terminal. It reports its size now and at each change, and returns what ends that. */
  watchSize?(onSize: (rows: number, columns: number) => void): () => void;
}

/**
 * The sandbox never gets the user's own terminal, into which it could type. `script` makes one inside.
 * Not with `exec`: it would inherit the sandbox's helper as a child, and it hangs when a child that it did not start ends.
 */
const ON_TERMINAL =
  process.platform === "darwin"
    ? 'script -q /dev/null /bin/sh -c "$1"; exit'
    : 'SHELL=/bin/sh script -qec "$1" /dev/null; exit';
const NO_SCRIPT =
  'command -v script >/dev/null || { echo "A terminal needs the program script, of util-linux." >&2; exit 127; }';

/** Returns the exit code of the command, or of the user's shell if there is none. */
export async function openShell(
  store: Store,
  task: TaskRecord,
  command: string[],
  terminal: Terminal,
  { actor, signal }: Caller,
): Promise<number> {
  idleWorktree(store, task);
  const claim = claimJob(store, task.id, { purpose: "shell" }, actor);
  const halt = new AbortController();
  signal?.addEventListener("abort", () => halt.abort(STOPPED));
  let code = 0;
  return answerFor(claim, async () => {
    const { outcome, tree } = await supervise(
      readAssignment(store, claim),
      localPort(store, claim, homePort(store, claim)),
      halt,
      (run) =>
        only(run, async () => {
          code = await runShell(run, command, terminal);
          return undefined;
        }),
    );
    const checkpoint = await checkpointOf(store, task.id, tree);
    await startWaiting(store, () => {
      settleRun(store, claim, outcome, checkpoint);
      return task.id;
    });
    if (outcome.error) throw Failure.after("The shell failed.", toError(outcome.error));
    return isStopped(outcome) ? STOPPED_CODE : code;
  });
}

async function runShell(run: Supervised, command: string[], terminal: Terminal): Promise<number> {
  const { worktree, settings, places, processes, journal, signal } = run;
  const began = Date.now();
  const folder = join(places.scratch, "shell");
  mkdirSync(folder, { recursive: true });
  const sizeFile = join(folder, "size");
  const endWatch = terminal.watchSize?.((rows, columns) => replaceFile(sizeFile, `rows ${rows} cols ${columns}\n`));
  await followRepository(worktree);
  const enclosure = await during("Starting the sandbox", () => run.enclose("agent", { readable: [folder] }));
  try {
    const { outer, inner } = run.variables.environment("check", { worktree });
    const shell = process.env.SHELL || "/bin/sh";
    const words = (command.length > 0 ? command : [shell]).map(quoteWord).join(" ");
    const own = Object.entries({ ...inner, SHELL: shell }).map(
      ([name, value]) => `export ${name}=${quoteWord(value)}; `,
    );
    const script = `${own.join("")}exec ${words}`;
    const { child, ready } = enclosure.start({
      executable: "/bin/sh",
      args: endWatch
        ? ["-c", `${NO_SCRIPT}; ${ON_TERMINAL}`, "sh", `${followSize(sizeFile)}${script}`]
        : ["-c", script],
      cwd: worktree.path,
      env: { ...outer, ...pickVariables(process.env, ["TERM", "COLORTERM"]), BELAY_TASK: run.taskId },
    });
    const exited = once(child, "exit");
    exited.catch(ignore("a sandbox that could not start has the better explanation"));
    await ready;
    terminal.stdin.pipe(child.stdin);
    child.stdout.pipe(terminal.stdout, { end: false });
    child.stderr.pipe(terminal.stderr, { end: false });
    await Promise.race([exited, aborted(signal)]);
    terminal.stdin.unpipe(child.stdin);
    await processes.end();
    await within(DRAIN_MS, Promise.allSettled([child.stdout, child.stderr].map((stream) => finished(stream))));
    signal.throwIfAborted();
    return child.exitCode ?? 128 + constants.signals[child.signalCode ?? "SIGKILL"];
  } finally {
    endWatch?.();
    await processes.end();
    enclosure.close();
    if (settings.sandbox) await takeFromSandbox(worktree, began, journal);
  }
}

/** Nothing outside can signal the terminal inside, so a loop there reads its size from a file. */
function followSize(file: string): string {
  const apply = `now=$(cat ${quoteWord(file)}); [ "$now" = "$size" ] || stty $now </dev/tty; size=$now`;
  return `${apply}; (trap '' INT QUIT; while sleep 0.3; do ${apply}; done >/dev/null 2>&1 &); `;
}
