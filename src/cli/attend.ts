import { setTimeout as sleep } from "node:timers/promises";
import { ignore } from "../diagnostics/log.ts";
import { during } from "../diagnostics/progress.ts";
import { BelayError } from "../model/error.ts";
import type { Request } from "../model/request.ts";
import type { Purpose, RunState, RunSummary, Task } from "../model/task.ts";
import { UNSHOWN } from "../model/transcript/remarks.ts";
import type { Client } from "../operations/client.ts";
import { aborted } from "../process/time.ts";
import { canPrompt, EXIT, type ExitCode, exitCodeFor, type Flags, note, print, warn, write } from "./output.ts";
import { renderSummary } from "./render/summary.ts";
import { Transcript } from "./render/transcript.ts";
import { screen } from "./screen.ts";

const DECIDED_ELSEWHERE_POLL_MS = 200;

export interface Attendance {
  belay: Client;
  flags: Flags;
  /** Aborts on Ctrl-C. */
  interrupt: AbortController;
  /** Whether Ctrl-C stops the run, or only the watching. */
  ownsRun: boolean;
}

/** What was watched. `purpose` and `state` are those of the last run. */
interface Seen {
  purpose?: Purpose;
  state?: RunState;
  /** The run that was last in the queue, for as long as it has not been seen. */
  awaited: RunSummary | undefined;
  ownsRun: boolean;
  unverified: boolean;
}

/** Ctrl-C once is an interrupt to handle. A second one leaves at once; the run is another process, and goes on. */
export function catchInterrupt(): AbortController {
  const interrupt = new AbortController();
  process.on("SIGINT", () => (interrupt.signal.aborted ? process.exit(EXIT.interrupted) : interrupt.abort()));
  return interrupt;
}

/** Shows a task's runs as they happen and puts their requests to the person, then prints the result. */
export async function attend(started: Task, attendance: Attendance): Promise<ExitCode> {
  const { task, code } = await watchRuns(started, attendance);
  await print(attendance.flags, task, () => `\n${renderSummary(task)}`);
  return code;
}

export function stopOnInterrupt(belay: Client, taskId: string, signal: AbortSignal): void {
  aborted(signal)
    .then(() => belay.call("stop", { task: taskId }))
    .catch(ignore("whoever follows the run meets the same failure"));
}

export async function watchRuns(started: Task, attendance: Attendance): Promise<{ task: Task; code: ExitCode }> {
  const { belay, flags, interrupt, ownsRun } = attendance;
  const transcript = new Transcript("live", started.waiting ? "Waiting in the queue" : undefined);
  const show = async (text: string): Promise<void> =>
    screen ? screen.stream(text) : text ? write(text, flags.json ? process.stderr : process.stdout) : undefined;
  const stepAside = async (): Promise<void> => show(transcript.breakLine()).then(() => screen?.endLine());
  if (ownsRun) stopOnInterrupt(belay, started.id, interrupt.signal);

  const seen: Seen = { ownsRun, unverified: false, awaited: started.busy ? started.runs?.at(-1) : undefined };
  // Until the result is known, a reader that goes away must not make the command look like a success.
  process.exitCode = EXIT.interrupted;
  const follow = async (): Promise<void> => {
    const options = { follow: true, signal: ownsRun ? undefined : interrupt.signal };
    for await (const { event } of belay.events({ task: started.id, latest: true, omit: UNSHOWN }, options)) {
      await show(transcript.render(event));
      if (event.kind === "run.started") seen.purpose = event.payload.purpose;
      if (event.runId === seen.awaited?.id) seen.awaited = undefined;
      if (event.kind === "run.ended") seen.state = event.payload.state;
      if (event.kind === "proof.finished") seen.unverified ||= event.payload.status !== "proven";
      seen.unverified ||= event.kind === "evidence.failed";
      const request =
        event.kind === "request.opened" ? await belay.call("request", { request: event.payload.id }) : undefined;
      if (request?.status !== "pending") continue;
      await stepAside();
      await present(request, attendance);
    }
  };
  const since = started.run?.endedAt === null && started.run.startedAt ? Date.parse(started.run.startedAt) : undefined;
  await during(() => transcript.activity, follow, { since, atOnce: true }).finally(stepAside);

  const task = await belay.call("show", { task: started.id });
  return { task, code: interrupt.signal.aborted ? EXIT.interrupted : exitCodeOf(task, seen) };
}

/** A command answers for its own run. `wait` also answers for the task's turn and checks, whatever has run since. */
function exitCodeOf({ run, checks, review, unsent, course }: Task, seen: Seen): ExitCode {
  const { purpose, state, awaited, ownsRun, unverified } = seen;
  const codes = [ownsRun ? undefined : run?.state, state].map(exitCodeFor);
  const cutShort = codes.find((code) => code !== EXIT.done);
  if (cutShort) return cutShort;
  if (course?.halt) return EXIT.failed;
  // A follow-up that is neither seen nor unsent was steered in.
  const unqueued = awaited && awaited.purpose !== "edit" ? true : (awaited || !state) && unsent.length > 0;
  if (unqueued) return EXIT.interrupted;
  const checked = !ownsRun || purpose === "edit" || purpose === "check";
  const failed = checked && checks.some(({ status }) => status === "failed");
  return failed || unverified || (purpose === "review" && review?.verdict !== "passed") ? EXIT.failed : EXIT.done;
}

export function present(request: Request, attendance: Omit<Attendance, "ownsRun">): Promise<void> {
  return screen ? screen.lend(() => ask(request, attendance)) : ask(request, attendance);
}

async function ask(request: Request, { belay, flags, interrupt }: Omit<Attendance, "ownsRun">): Promise<void> {
  const { renderHowToDecide, renderRequest } = await import("./render/request.ts");
  if (!canPrompt(flags)) return note(`${renderRequest(request)}\n${renderHowToDecide(request)}`);

  await write(`\n${renderRequest(request)}\n`);
  const { askForDecision } = await import("./ask.ts");
  const moot = new AbortController();
  const watching = (async (): Promise<void> => {
    while (!moot.signal.aborted && (await belay.call("request", { request: request.id })).status === "pending")
      await sleep(DECIDED_ELSEWHERE_POLL_MS);
  })().finally(() => moot.abort());
  const decision = await askForDecision(request, moot.signal);
  // A prompt reads the keyboard itself, so Ctrl-C arrives as a cancelled prompt and not as a signal.
  if (!decision && !moot.signal.aborted) interrupt.abort();
  moot.abort();
  try {
    if (decision) await belay.call("decide", { request: request.id, decision });
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    warn(error.message);
    if (error.code !== "already-decided") await ask(request, { belay, flags, interrupt });
  }
  await watching;
}
