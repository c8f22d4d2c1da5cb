import { flag } from "../../operations/fields.ts";
import * as operations from "../../operations/run.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH, launch } from "../launch.ts";
import { print } from "../output.ts";

const MORE = `Presets for --approvals:
  auto   allow what the sandbox contains, and ask about what leaves it (the default in a sandbox)
  ask    ask about each request (the default without one)
  edits  allow edits in the worktree, and ask about the rest
  all    allow all that policy does not forbid
  deny   reject each request`;

export const DRY_RUN = { dryRun: flag("show the launch manifest and start nothing") };

export const run = command({
  ...basedOn(operations.run),
  group: "Start work",
  arguments: "[prompt]",
  more: MORE,
  examples: [
    {
      line: 'belay run "fix the flaky date test" --check "npm test" --fix 2',
      does: "Run a task, and return a failed check to the agent up to twice",
    },
    {
      line: 'belay run "add an invoices table" --review AGENT --fix 3 --deliver merge',
      does: "Have a second agent review it, and merge it once it has passed",
    },
    { line: "belay run --issue 412 --plan", does: "Start from an issue, and approve a plan first" },
    {
      line: "belay run - --runtime AGENT --detach < prompt.md",
      does: "Read the prompt from a file, and return at once",
    },
  ],
  json: "`Task`. With `--dry-run`, `LaunchManifest`",
  own: { ...DETACH, ...DRY_RUN },
  async action(input, flags) {
    if (flags.dryRun) {
      const manifest = await (await connect()).call("plan", input);
      return print(flags, manifest, (await import("../render/manifest.ts")).renderManifest);
    }
    return launch({ ...flags, detach: flags.detach || input.backlog }, (belay, signal) =>
      belay.call("run", input, signal),
    );
  },
});
