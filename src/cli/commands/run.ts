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
  deny   reject each request

Examples:
  belay run "fix the flaky date test" --check "npm test" --fix 2
  belay run - --runtime NAME --detach < prompt.md`;

export const DRY_RUN = { dryRun: flag("show the launch manifest and start nothing") };

export const run = command({
  ...basedOn(operations.run),
  group: "Start work",
  arguments: "[prompt]",
  more: MORE,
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
