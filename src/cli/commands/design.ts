import { resolve } from "node:path";
import { openLibrary } from "../../library/library.ts";
import type { Library } from "../../library/operations.ts";
import type { Design, DesignOptions, DesignOutcome } from "../../model/design.ts";
import { toProblem } from "../../model/error.ts";
import { safe, safeLine } from "../../model/wording.ts";
import { shortName } from "../../runtimes/registry.ts";
import { catchInterrupt, watchRuns } from "../attend.ts";
import { EXIT, type ExitCode, type Flags, print, refuseFlags, warn } from "../output.ts";
import { clip, indent, labelled, paint, table } from "../text.ts";
import { type LaunchFlags, readPrompt } from "./launch.ts";

const STYLES: Record<DesignOutcome, "green" | "dim" | "yellow" | "red"> = {
  ready: "green",
  "no-change": "dim",
  "needs-attention": "yellow",
  failed: "red",
  cancelled: "yellow",
};
const FIXED_AT_START = ["runtime", "model", "effort", "approvals", "sandbox"] as const;

export async function design(
  written: string,
  flags: LaunchFlags & Omit<DesignOptions, "prompt"> & { continue?: string },
): Promise<ExitCode> {
  const belay = await openLibrary();
  const interrupt = catchInterrupt();
  const options = { ...flags, prompt: await readPrompt(written), attachments: flags.attach, signal: interrupt.signal };
  if (flags.continue !== undefined) refuseFlags(flags, FIXED_AT_START, "cannot change once a design has started");
  const { id } = await (flags.continue === undefined
    ? belay.designs.start(options)
    : belay.designs.get(flags.continue));
  const started = await (flags.continue === undefined ? belay.task(id) : belay.send(id, options.prompt, options));
  if (flags.continue === undefined) for (const warning of started.warnings) warn(warning);
  if (flags.detach && !interrupt.signal.aborted) return print(flags, await belay.designs.get(id), renderDesign);

  const { code } = await watchRuns(started, { belay, flags, interrupt, ownsRun: true });
  const made = await belay.designs.get(id);
  const result = await withCanvas(belay, made).catch((error: unknown) => {
    warn(toProblem(error).message);
    return made;
  });
  await print(flags, result, () => `\n${renderDesign(result)}`);
  return code === EXIT.done && result.outcome === "needs-attention" ? EXIT.failed : code;
}

export async function designs(
  id: string | undefined,
  flags: Flags & { restore?: number; export?: string; revision?: number },
): Promise<ExitCode> {
  const belay = await openLibrary();
  const { designs } = belay;
  if (flags.export === undefined) refuseFlags(flags, ["revision"], "needs --export FOLDER");
  else refuseFlags(flags, ["restore"], "cannot go with --export");
  if (id === undefined) {
    refuseFlags(flags, ["restore", "export"], "needs a design's id");
    return print(flags, await designs.list(), renderList);
  }
  const shown = await (flags.restore === undefined ? designs.get(id) : designs.restore(id, flags.restore));
  if (flags.export === undefined) return print(flags, await withCanvas(belay, shown), renderDesign);
  const folder = resolve(flags.export);
  await designs.export(shown.id, folder, flags);
  const revision = flags.revision ?? shown.revision;
  return print(flags, { id: shown.id, revision, folder }, () => `Wrote revision ${revision} to ${safeLine(folder)}.`);
}

async function withCanvas(belay: Library, design: Design): Promise<Design> {
  return design.revision === null ? design : belay.designs.open(design.id);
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
