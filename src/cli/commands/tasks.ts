import { UNSHOWN } from "../../model/transcript/remarks.ts";
import { flag, id } from "../../operations/fields.ts";
import * as operations from "../../operations/tasks.ts";
import { attend, catchInterrupt } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT, jsonLine, note, print, warn, write } from "../output.ts";
import { renderPatch } from "../render/patch.ts";
import { renderDetails } from "../render/summary.ts";
import { Transcript } from "../render/transcript.ts";

export const show = command({
  ...basedOn(operations.show),
  group: "Follow it",
  arguments: "<task>",
  examples: [
    { line: "belay show 7k2f", does: "See its changes, its checks and what to do next" },
    { line: "belay show 7k2f --json | jq -r .worktree", does: "Print where its files are" },
  ],
  json: "`Task`",
  action: async (input, flags) => print(flags, await (await connect()).call("show", input), renderDetails),
});

export const wait = command({
  ...basedOn(operations.wait),
  group: "Follow it",
  arguments: "<task>",
  examples: [{ line: "belay wait 7k2f && belay merge 7k2f", does: "Watch a detached task, and merge it if it passes" }],
  json: "`Task`",
  async action(input, flags) {
    const belay = await connect();
    return attend(await belay.call("show", input), { belay, flags, interrupt: catchInterrupt(), ownsRun: false });
  },
});

export const logs = command({
  summary: "Print a task's journal",
  group: "Follow it",
  arguments: "<task>",
  examples: [{ line: "belay logs 7k2f --follow", does: "Read all that has happened, and keep reading" }],
  json: "One `Event` on each line",
  own: { task: id, follow: flag("go on until the task is idle") },
  async action(_, { task, follow, json }) {
    const transcript = new Transcript("full");
    const events = (await connect()).events({ task, after: 0, omit: json ? [] : UNSHOWN }, { follow });
    for await (const { event } of events) await write(json ? jsonLine(event) : transcript.render(event));
    await write(transcript.breakLine());
    return EXIT.done;
  },
});

export const diff = command({
  ...basedOn(operations.diff),
  group: "Follow it",
  arguments: "<task>",
  examples: [
    { line: "belay diff 7k2f", does: "Read its changes against its base" },
    { line: "belay diff 7k2f --run 9d4x", does: "Read what one run changed" },
  ],
  json: "`{patch, redacted}`",
  async action(input, flags) {
    const { patch, redacted } = await (await connect()).call("diff", input);
    const text = (): string => Buffer.from(patch).toString();
    if (flags.json) await write(jsonLine({ patch: text(), redacted }));
    else await write(process.stdout.isTTY ? renderPatch(text()) : patch);
    if (redacted) warn("This diff holds a secret, which is masked here. The files themselves still have it.");
    if (patch.length === 0) note("No changes.");
    return EXIT.done;
  },
});
