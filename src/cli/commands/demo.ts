import { DEMO_PROMPT } from "../../demo/calendar.ts";
import { createDemo } from "../../demo/project.ts";
import { fillBoard } from "../../demo/tour.ts";
import { openLibrary } from "../../library/library.ts";
import { toProblem } from "../../model/error.ts";
import type { ApprovalPreset } from "../../model/task.ts";
import { aborted } from "../../process/time.ts";
import { liveRuns } from "../../store/runs.ts";
import { Store } from "../../store/store.ts";
import { stopTasks } from "../../tasks/watch.ts";
import { catchInterrupt } from "../attend.ts";
import { EXIT, type ExitCode, note } from "../output.ts";
import type { BoardFlags } from "./board.ts";
import { announce, launch } from "./launch.ts";

export async function demo(flags: BoardFlags & { approvals: ApprovalPreset; board?: boolean }): Promise<ExitCode> {
  const { home, repository, folder } = await createDemo();
  note(
    "This is Belay's real pipeline on a scratch repository with a failing test.\nThe agent is a script, not a model.\n",
  );
  const options = { prompt: DEMO_PROMPT, cwd: repository, approvals: flags.approvals };
  // Said first, because a request can only be decided from elsewhere by someone who knows the home.
  note(`To look around, also from another terminal: export BELAY_HOME=${home}\n`);
  const code = flags.board
    ? await showBoard(flags, home, repository)
    : await launch(flags, async (belay, signal) => announce(await belay.run({ ...options, signal }), flags), home);
  note(`\nThose commands need BELAY_HOME=${home}. Delete ${folder} when you are done.`);
  // The board would go on listening.
  if (flags.board) process.exit(code);
  return code;
}

/** Unlike a real board it ends its runs when it closes, because nobody would come back for them. */
async function showBoard(flags: BoardFlags, home: string, repository: string): Promise<ExitCode> {
  const { signal } = catchInterrupt();
  const belay = await openLibrary(home);
  await (await import("./board.ts")).openBoard(flags, home, repository);
  note("The tasks are starting. Ctrl-C stops them, and closes the board.");
  const filled = fillBoard(belay, repository, signal).then(
    () => note("All the tasks have started, and some wait for you in the inbox."),
    (error: unknown) => signal.aborted || note(`The demo starts no more tasks: ${toProblem(error).message}`),
  );
  await aborted(signal);
  await filled;
  const store = await Store.open(home);
  for (const { id } of await belay.discussions.list()) await belay.discussions.stop(id);
  await stopTasks(
    store,
    liveRuns(store).map(({ taskId }) => ({ id: taskId })),
  );
  return EXIT.done;
}
