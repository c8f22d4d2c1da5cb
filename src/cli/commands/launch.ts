import { openLibrary } from "../../library/library.ts";
import type { Library } from "../../library/operations.ts";
import type { RunOptions } from "../../model/options.ts";
import type { Task } from "../../model/task.ts";
import { describeConfinement } from "../../model/wording.ts";
import { shortName } from "../../runtimes/registry.ts";
import { MAX_PROMPT_BYTES } from "../../tasks/prompt.ts";
import { attend, catchInterrupt } from "../attend.ts";
import { type ExitCode, type Flags, note, print, warn } from "../output.ts";
import { renderManifest } from "../render/manifest.ts";
import { renderSummary } from "../render/summary.ts";
import { paint } from "../text.ts";

export interface LaunchFlags extends Flags {
  detach?: boolean;
  newSession?: boolean;
  steer?: boolean;
  attach?: string[];
}

export type RunFlags = LaunchFlags & Omit<RunOptions, "prompt" | "checks"> & { check?: string[]; dryRun?: boolean };
type SendFlags = LaunchFlags & { findings?: boolean; finding?: number[]; failedChecks?: boolean };

export async function runOptions(prompt: string, flags: RunFlags): Promise<RunOptions> {
  return { ...flags, prompt: await readPrompt(prompt), checks: flags.check, attachments: flags.attach };
}

export async function run(prompt: string, flags: RunFlags): Promise<ExitCode> {
  const options = await runOptions(prompt, flags);
  if (flags.dryRun) return print(flags, await (await openLibrary()).plan(options), renderManifest);
  const detach = flags.detach || flags.backlog;
  return launch({ ...flags, detach }, async (belay, signal) =>
    announce(await belay.run({ ...options, signal }), flags),
  );
}

export function start(task: string, flags: LaunchFlags): Promise<ExitCode> {
  return launch(flags, async (belay, signal) => announce(await belay.start(task, { signal }), flags));
}

export async function send(task: string, prompt: string | undefined, flags: SendFlags): Promise<ExitCode> {
  const text = await readPrompt(prompt ?? "");
  const findings = flags.findings ? "all" : flags.finding;
  return launch(flags, async (belay, signal) => {
    const sent = await belay.send(task, text, { ...flags, findings, attachments: flags.attach, signal });
    if (sent.runs?.at(-1)?.state === "queued" && !flags.steer)
      note(sent.waiting ? `Queued. ${sent.waiting}` : "Queued behind the run in progress.");
    return sent;
  });
}

export function retry(task: string, flags: LaunchFlags): Promise<ExitCode> {
  return launch(flags, (belay, signal) => belay.retry(task, { ...flags, signal }));
}

export async function fork(task: string, prompt: string | undefined, flags: LaunchFlags): Promise<ExitCode> {
  const text = prompt === undefined ? undefined : await readPrompt(prompt);
  return launch(flags, async (belay, signal) => announce(await belay.fork(task, text, { ...flags, signal }), flags));
}

export function check(
  task: string,
  flags: LaunchFlags & { prove?: boolean; updateSettings?: boolean },
): Promise<ExitCode> {
  return launch(flags, (belay) => belay.check(task, flags));
}

export function review(task: string, flags: LaunchFlags): Promise<ExitCode> {
  return launch(flags, async (belay, signal) => {
    const started = await belay.review(task, { ...flags, signal });
    if (started.waiting) note(started.waiting);
    return started;
  });
}

export async function update(task: string, flags: LaunchFlags & { onto?: string }): Promise<ExitCode> {
  const belay = await openLibrary();
  const interrupt = catchInterrupt();
  const { baseCommit } = await belay.task(task);
  const updated = await belay.update(task, flags);
  const moved = updated.baseCommit !== baseCommit;
  note(
    moved
      ? `Moved onto ${updated.baseCommit.slice(0, 12)}. \`belay rewind ${updated.id} undo\` takes that back.`
      : "It is up to date.",
  );
  if (!moved || flags.detach) return print(flags, updated, renderSummary);
  return attend(updated, { belay, flags, interrupt, ownsRun: true });
}

export async function wait(task: string, flags: Flags): Promise<ExitCode> {
  const belay = await openLibrary();
  return attend(await belay.task(task), { belay, flags, interrupt: catchInterrupt(), ownsRun: false });
}

export async function launch(
  flags: LaunchFlags,
  begin: (belay: Library, signal: AbortSignal) => Promise<Task>,
  home?: string,
): Promise<ExitCode> {
  const belay = await openLibrary(home);
  const interrupt = catchInterrupt();
  const task = await begin(belay, interrupt.signal);
  if (flags.detach && !interrupt.signal.aborted) return print(flags, task, renderSummary);
  return attend(task, { belay, flags, interrupt, ownsRun: true });
}

export function announce(task: Task, flags: LaunchFlags): Task {
  for (const warning of task.warnings) warn(warning);
  if (flags.detach || !task.run) return task;
  if (task.waiting) note(`${task.waiting} Ctrl-C takes it out of the queue; --detach leaves it there.`);
  note(
    paint(
      "dim",
      [task.id, shortName(task.runtime), task.remote ? "remote" : describeConfinement(task.run), task.branch]
        .filter(Boolean)
        .join(" · "),
      process.stderr,
    ),
  );
  return task;
}

export async function readPrompt(argument: string): Promise<string> {
  if (argument !== "-") return argument;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    // That is enough for it to be refused.
    if (size > 2 * MAX_PROMPT_BYTES) break;
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
