import { DEMO_PROMPT } from "../../demo/calendar.ts";
import { createDemo } from "../../demo/project.ts";
import { fillBoard } from "../../demo/tour.ts";
import { during } from "../../diagnostics/progress.ts";
import { toProblem } from "../../model/error.ts";
import { approvals, flag } from "../../operations/fields.ts";
import { aborted } from "../../process/time.ts";
import { liveRuns } from "../../store/runs.ts";
import { stopTasks } from "../../tasks/stop.ts";
import { catchInterrupt } from "../attend.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { launch } from "../launch.ts";
import { EXIT, type ExitCode, note } from "../output.ts";
import type { BoardFlags } from "./board.ts";
import { BOARD_FLAGS, openBoard } from "./board.ts";

export const demo = command({
  summary: "Try Belay with a scripted agent",
  group: "Set up",
  examples: [
    { line: "belay demo", does: "Watch one task in a scratch repository and home. It needs no account" },
    { line: "belay demo --board", does: "Watch several on the board" },
  ],
  json: "`Task`. With `--board`, `{url}`",
  own: { approvals, board: flag("run several tasks, and show them on the board"), ...BOARD_FLAGS },
  async action(_, flags) {
    const { home, repository, folder } = await during("Making a scratch repository", createDemo);
    note(
      "This is Belay's real pipeline on a scratch repository with a failing test.\nThe agent is a script, not a model.\n",
    );
    const options = { prompt: DEMO_PROMPT, cwd: repository, approvals: flags.approvals ?? "edits" };
    // Said first, because a request can only be decided from elsewhere by someone who knows the home.
    note(`To look around, also from another terminal: export BELAY_HOME=${home}\n`);
    const code = flags.board
      ? await showBoard(flags, home, repository)
      : await launch(flags, (belay, signal) => belay.call("run", options, signal), home);
    note(`\nThose commands need BELAY_HOME=${home}. Delete ${folder} when you are done.`);
    // The board would go on listening.
    if (flags.board) process.exit(code);
    return code;
  },
});

/** Unlike a real board it ends its runs when it closes, because nobody would come back for them. */
async function showBoard(flags: BoardFlags, home: string, repository: string): Promise<ExitCode> {
  const { signal } = catchInterrupt();
  const belay = await connect(home);
  // The board offers the repository that it was started in.
  process.chdir(repository);
  await openBoard(flags, home);
  note("The tasks are starting. Ctrl-C stops them, and closes the board.");
  const filled = fillBoard(belay, repository, signal).then(
    () => note("All the tasks have started, and some wait for you in the inbox."),
    (error: unknown) => signal.aborted || note(`The demo starts no more tasks: ${toProblem(error).message}`),
  );
  await aborted(signal);
  await filled;
  const { store, actor } = belay;
  // First, or a batch would start more runs, and its watcher would stay.
  for (const { id } of await belay.call("batches", {})) await belay.call("stopBatch", { batch: id });
  for (const { id } of await belay.call("discussions", {})) await belay.call("stopDiscussion", { discussion: id });
  await during("Stopping", () =>
    stopTasks(
      store,
      liveRuns(store).map(({ taskId }) => ({ id: taskId })),
      actor,
    ),
  );
  return EXIT.done;
}
