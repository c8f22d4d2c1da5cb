import type { Library } from "../library/operations.ts";
import { errorCode } from "../model/error.ts";
import type { RunOptions } from "../model/options.ts";
import type { Task } from "../model/task.ts";
import { DEMO_PROMPT } from "./calendar.ts";

/** Really runs tasks until each kind of card is on the board. Returns once only those that go on for long are left. */
export async function fillBoard(belay: Library, cwd: string, signal: AbortSignal): Promise<void> {
  const run = (prompt: string, options?: Partial<RunOptions>): Promise<Task> =>
    belay.run({ prompt, cwd, signal, approvals: "edits", ...options });
  const finish = async (started: Promise<Task>): Promise<Task> => belay.wait((await started).id, { signal });

  await run("Add a licence to the calendar", { backlog: true });
  // The others start from this fix, so that their checks are about their own work.
  await finish(belay.merge((await finish(run(DEMO_PROMPT))).id));
  await run("Measure the test coverage");
  await run("Choose the first day of the week");
  const weeks = await finish(run("Add ISO week numbers"));
  await Promise.all([finish(belay.review(weeks.id, { runtime: "rival" })), finish(run("Name the months"))]);
  const race = await belay.race({
    prompt: "Tell weekends from weekdays",
    cwd,
    signal,
    approvals: "edits",
    runtimes: ["scripted", "rival"],
  });
  await Promise.all([...race.map(({ id }) => belay.wait(id, { signal })), finish(run("Import a calendar file"))]);
  await run("Check every year since 1582");
  await belay.discussions.ask({
    prompt: "Which years did the old leap rule get wrong?",
    cwd,
    signal,
    mode: "team",
    runtimes: ["scripted", "rival"],
  });
  await belay.designs
    .start({ prompt: "A page for the next leap day", approvals: "edits", signal })
    .catch((error: unknown) => {
      if (errorCode(error) !== "browser-missing") throw error;
    });
}
