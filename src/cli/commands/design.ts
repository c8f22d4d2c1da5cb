import { resolve } from "node:path";
import * as z from "zod";
import type { Design, DesignOutcome } from "../../model/design.ts";
import { toProblem } from "../../model/error.ts";
import type { Task } from "../../model/task.ts";
import { safe, safeLine } from "../../model/wording.ts";
import type { Client } from "../../operations/client.ts";
import * as operations from "../../operations/designs.ts";
import { id, option } from "../../operations/fields.ts";
import type { InputOf } from "../../operations/table.ts";
import { shortName } from "../../runtimes/registry.ts";
import { catchInterrupt, watchRuns } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH } from "../launch.ts";
import { EXIT, print, refuseFlags, warn } from "../output.ts";
import { clip, indent, labelled, paint, table } from "../text.ts";

const STYLES: Record<DesignOutcome, "green" | "dim" | "yellow" | "red"> = {
  ready: "green",
  "no-change": "dim",
  "needs-attention": "yellow",
  failed: "red",
  cancelled: "yellow",
};
const FIXED_AT_START = ["runtime", "model", "effort", "approvals", "sandbox"] as const;

export const design = command({
  ...basedOn(operations.design),
  group: "Discuss, preview and design",
  arguments: "<prompt>",
  examples: [
    { line: 'belay design "a pricing page with three plans"', does: "Make a page" },
    { line: 'belay design "make the middle plan stand out" --continue 4w7n', does: "Change it" },
  ],
  json: "`Design`",
  own: { continue: option(id, "id", "change an earlier design"), ...DETACH },
  async action(input, flags) {
    const belay = await connect();
    const interrupt = catchInterrupt();
    const started = await begin(belay, input, flags.continue, interrupt.signal);
    const which = { design: started.id };
    if (flags.continue === undefined) for (const warning of started.warnings) warn(warning);
    if (flags.detach && !interrupt.signal.aborted)
      return print(flags, await belay.call("showDesign", which), renderDesign);

    const { code } = await watchRuns(started, { belay, flags, interrupt, ownsRun: true });
    const made = await belay.call("showDesign", which);
    const result = await withCanvas(belay, made).catch((error: unknown) => {
      warn(toProblem(error).message);
      return made;
    });
    await print(flags, result, () => `\n${renderDesign(result)}`);
    return code === EXIT.done && result.outcome === "needs-attention" ? EXIT.failed : code;
  },
});

export const designs = command({
  summary: "List designs, or show one and serve its canvas",
  group: "Discuss, preview and design",
  arguments: "[id]",
  examples: [
    { line: "belay designs 4w7n --export site", does: "Write the newest revision into a folder" },
    { line: "belay designs 4w7n --restore 2", does: "Go back to an earlier revision" },
  ],
  json: "`Design`. Without an id, `Design[]`. With `--export`, `{id, revision, folder}`",
  own: {
    id: id.optional(),
    restore: option(z.int().positive(), "revision", "make an earlier revision the newest"),
    export: option(z.string(), "folder", "write its files into a new or empty folder"),
    revision: option(z.int().positive(), "number", "the revision to export (default: the newest)"),
  },
  async action(_, { id: design, ...flags }) {
    const belay = await connect();
    if (flags.export === undefined) refuseFlags(flags, ["revision"], "needs --export FOLDER");
    else refuseFlags(flags, ["restore"], "cannot go with --export");
    if (design === undefined) {
      refuseFlags(flags, ["restore", "export"], "needs a design's id");
      return print(flags, await belay.call("designs", {}), renderList);
    }
    const shown = await (flags.restore === undefined
      ? belay.call("showDesign", { design })
      : belay.call("restoreDesign", { design, revision: flags.restore }));
    if (flags.export === undefined) return print(flags, await withCanvas(belay, shown), renderDesign);
    const folder = resolve(flags.export);
    await belay.call("exportDesign", { design, folder, revision: flags.revision });
    const revision = flags.revision ?? shown.revision;
    return print(flags, { id: shown.id, revision, folder }, () => `Wrote revision ${revision} to ${safeLine(folder)}.`);
  },
});

async function begin(
  belay: Client,
  input: InputOf<"design">,
  earlier: string | undefined,
  signal: AbortSignal,
): Promise<Task> {
  if (earlier === undefined) return belay.call("show", { task: (await belay.call("design", input, signal)).id });
  refuseFlags(input, FIXED_AT_START, "cannot change once a design has started");
  const { id: task } = await belay.call("showDesign", { design: earlier });
  return belay.call("send", { task, prompt: input.prompt, attachments: input.attachments }, signal);
}

async function withCanvas(belay: Client, design: Design): Promise<Design> {
  return design.revision === null ? design : belay.call("serveDesign", { design: design.id });
}

function renderOutcome({ outcome }: Design): string {
  return outcome ? paint(STYLES[outcome], outcome) : "in progress";
}

function renderDesign(design: Design): string {
  const { id, title, runtime, reason, revisions, url } = design;
  const next = [`design "…" --continue ${id}`, ...(url ? [`designs ${id} --export FOLDER`] : [])];
  const rows = [
    ["outcome", `${renderOutcome(design)}${reason ? `: ${safe(reason)}` : ""}`],
    ...revisions.map(({ number, title }) => [`revision ${number}`, safeLine(title)]),
    ...(url ? [["canvas", url]] : []),
    ["next", next.map((command) => paint("cyan", `belay ${command}`)).join(" · ")],
  ];
  return `${paint("bold", `${id}  ${safeLine(title)}`)}    ${shortName(runtime)}\n${indent(labelled(rows))}`;
}

function renderList(designs: Design[]): string {
  if (designs.length === 0) return 'No designs yet. Start one with `belay design "a page for…"`.';
  return table(
    designs.map((each) => [
      each.id,
      clip(safeLine(each.title), 60),
      renderOutcome(each),
      each.revision ? `revision ${each.revision}` : "",
    ]),
  );
}
