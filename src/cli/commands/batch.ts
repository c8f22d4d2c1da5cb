import { existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { readSource } from "../../config/settings-file.ts";
import { during } from "../../diagnostics/progress.ts";
import { type Batch, describeProgress } from "../../model/batch.ts";
import { BelayError } from "../../model/error.ts";
import { safe } from "../../model/wording.ts";
import * as operations from "../../operations/batches.ts";
import type { Client } from "../../operations/client.ts";
import { flag, id, name, option } from "../../operations/fields.ts";
import { quoteWord } from "../../process/shell.ts";
import { catchInterrupt, present } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH } from "../launch.ts";
import { EXIT, type ExitCode, type Flags, note, print, refuseFlags, warn } from "../output.ts";
import { renderBatch, renderBatchList, renderProgress } from "../render/batch.ts";
import { paint } from "../text.ts";

const LOOK_MS = 250;
const ADVICE = `# Read and edit this, then run it with \`belay batch\`. These keys can stand here, or on one task:
# review: RUNTIME    a second agent reviews each task
# fix: 3             rounds of failed checks, findings and conflicts
# deliver: merge     none, merge or pr
`;

const { text: _text, file: _file, ...batchFields } = operations.batch.input;
const { batch: _batch, ...resumeFields } = operations.resumeBatch.input;

export const batch = command({
  summary: operations.batch.summary,
  input: batchFields,
  group: "Start work",
  arguments: "<file>",
  examples: [
    { line: "belay batch night.yaml", does: "Run the file's tasks and follow them. Ctrl-C leaves them running" },
    { line: "belay batch more.yaml --add 3m8q", does: "Add tasks to an earlier batch" },
  ],
  json: "`Batch`",
  own: { file: name, ...DETACH },
  async action(input, flags) {
    const { file } = flags;
    if (!existsSync(file))
      throw new BelayError("bad-file", `There is no file ${file}.`, "check the path, or draft one with `belay split`.");
    const belay = await connect();
    const interrupt = catchInterrupt();
    const started = await belay.call("batch", { ...input, file, text: readSource(file) }, interrupt.signal);
    const [first] = started.tasks.flatMap(({ taskId }) => taskId ?? []).slice(-1);
    for (const warning of first ? (await belay.call("show", { task: first })).warnings : []) warn(warning);
    return flags.detach ? print(flags, started, renderBatch) : follow(belay, started, flags, interrupt);
  },
});

export const batches = command({
  summary: "List the batches, or report on one",
  input: resumeFields,
  group: "Follow it",
  arguments: "[batch]",
  examples: [
    { line: "belay batches 3m8q", does: "Read the morning's report" },
    { line: "belay batches 3m8q --resume --max-cost 60", does: "Go on with a larger budget" },
  ],
  json: "`Batch`. Without an id, `Batch[]`",
  own: {
    batch: id.optional(),
    wait: flag("follow it until it has ended"),
    stop: flag("stop its live runs, and start no more"),
    resume: flag("go on with it, and give each task that stands still another try"),
  },
  async action(budget, flags) {
    const { batch } = flags;
    const belay = await connect();
    if (batch === undefined) refuseFlags(flags, ["wait", "stop", "resume"], "needs a batch's id");
    if (flags.stop) refuseFlags(flags, ["resume"], "cannot go with --stop");
    if (!flags.resume && Object.keys(budget).length > 0)
      throw new BelayError("usage", "A new budget needs --resume.", "add that.");
    if (batch === undefined) return print(flags, await belay.call("batches", {}), renderBatchList);
    const now = flags.resume
      ? await belay.call("resumeBatch", { batch, ...budget })
      : await belay.call(flags.stop ? "stopBatch" : "showBatch", { batch });
    return flags.wait ? follow(belay, now, flags, catchInterrupt()) : print(flags, now, renderBatch);
  },
});

export const split = command({
  ...basedOn(operations.split),
  group: "Start work",
  arguments: "<prompt>",
  examples: [{ line: 'belay split "bill our customers" --out night.yaml', does: "Draft a batch file to edit and run" }],
  json: "`BatchDraft`",
  own: { out: option(name, "file", "where to write it (default: standard output)") },
  async action(input, flags) {
    const { out } = flags;
    if (out && (existsSync(out) || !existsSync(dirname(out))))
      throw new BelayError(
        "bad-file",
        existsSync(out) ? `${out} exists already.` : `There is no folder ${dirname(out)}.`,
        "name another file.",
        { option: "out" },
      );
    note(paint("dim", "The agent is reading the repository.", process.stderr));
    const draft = await (await connect()).call("split", input, catchInterrupt().signal);
    const text = ADVICE + stringify(draft);
    try {
      if (out) writeFileSync(out, text, { flag: "wx" });
    } finally {
      // Also if the file cannot be written, so that the draft is not lost.
      await print(flags, draft, () => safe(text.trimEnd()));
    }
    if (out) note(`\nEdit ${out}, then run \`belay batch ${quoteWord(out)}\`.`);
    return EXIT.done;
  },
});

/** Ctrl-C ends only the watching: a night's work must not hang on a terminal. */
async function follow(belay: Client, started: Batch, flags: Flags, interrupt: AbortController): Promise<ExitCode> {
  const said = new Map<string, string>();
  let now = started;
  note(
    paint("dim", `Batch ${now.id} goes on if you leave. \`belay batches ${now.id} --stop\` stops it.`, process.stderr),
  );
  const watch = async (): Promise<void> => {
    while (!interrupt.signal.aborted) {
      let hasAsked = false;
      for (const task of now.tasks) {
        const standing = task.state === "needs-you" ? `${task.reason} ${task.next?.input.request}` : task.state;
        if (standing === (said.get(task.id) ?? "waiting")) continue;
        said.set(task.id, standing);
        note(renderProgress(task));
        const { request } = task.next?.input ?? {};
        if (request) await present(await belay.call("request", { request }), { belay, flags, interrupt });
        hasAsked ||= request !== undefined;
      }
      if (now.state !== "running" && !hasAsked) break;
      // A large batch takes longer to read.
      await sleep(LOOK_MS + 5 * now.tasks.length);
      now = await belay.call("showBatch", { batch: now.id });
    }
  };
  await during(() => describeProgress(now), watch, { since: Date.parse(now.startedAt) });
  await print(flags, now, () => `\n${renderBatch(now)}`);
  return interrupt.signal.aborted ? EXIT.interrupted : now.state === "done" ? EXIT.done : EXIT.failed;
}
