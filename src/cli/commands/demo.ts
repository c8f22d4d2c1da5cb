import { createDemo, DEMO_PROMPT } from "../../demo/project.ts";
import type { ApprovalPreset } from "../../model/task.ts";
import { type ExitCode, type Flags, note } from "../output.ts";
import { announce, launch } from "./launch.ts";

export async function demo(flags: Flags & { approvals: ApprovalPreset }): Promise<ExitCode> {
  const { home, repository, folder } = await createDemo();
  note(
    "This is Belay's real pipeline on a scratch repository with a failing test.\nThe agent is a script, not a model.\n",
  );
  const options = { prompt: DEMO_PROMPT, cwd: repository, approvals: flags.approvals };
  // Said first, because a request can only be decided from elsewhere by someone who knows the home.
  note(`To look around, also from another terminal: export BELAY_HOME=${home}\n`);
  const code = await launch(
    flags,
    async (belay, signal) => announce(await belay.run({ ...options, signal }), flags),
    home,
  );
  note(`\nThose commands need BELAY_HOME=${home}. Delete ${folder} when you are done.`);
  return code;
}
