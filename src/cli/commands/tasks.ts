import { openLibrary } from "../../library/library.ts";
import { BelayError } from "../../model/error.ts";
import { describeRemoval, formatBytes, safeLine } from "../../model/wording.ts";
import { EXIT, type ExitCode, type Flags, jsonLine, note, print, warn, write } from "../output.ts";
import { renderPatch } from "../render/patch.ts";
import { renderDetails, renderSummary, renderTaskList } from "../render/summary.ts";
import { Transcript } from "../render/transcript.ts";

const LISTED_TASKS = 30;

export async function show(task: string, flags: Flags): Promise<ExitCode> {
  return print(flags, await (await openLibrary()).task(task), renderDetails);
}

export async function list(flags: Flags & { limit?: number }): Promise<ExitCode> {
  const limit = flags.limit ?? (flags.json ? undefined : LISTED_TASKS);
  const tasks = await (await openLibrary()).tasks({ limit });
  await print(flags, tasks, renderTaskList);
  if (flags.limit === undefined && tasks.length === limit) note(`These are the newest ${limit}. --limit shows more.`);
  return EXIT.done;
}

export async function stop(task: string, flags: Flags): Promise<ExitCode> {
  return print(flags, await (await openLibrary()).stop(task), renderSummary);
}

export async function logs(task: string, flags: Flags & { follow?: boolean }): Promise<ExitCode> {
  const transcript = new Transcript("full");
  const events = (await openLibrary()).events(task, {
    follow: flags.follow,
    omit: flags.json ? [] : ["tool.diff", "tool.output"],
  });
  for await (const event of events) await write(flags.json ? jsonLine(event) : transcript.render(event));
  await write(transcript.breakLine());
  return EXIT.done;
}

export async function diff(task: string, flags: Flags): Promise<ExitCode> {
  const { patch, redacted } = await (await openLibrary()).diff(task);
  const text = (): string => Buffer.from(patch).toString();
  if (flags.json) await write(jsonLine({ patch: text(), redacted }));
  else await write(process.stdout.isTTY ? renderPatch(text()) : patch);
  if (redacted) warn("This diff holds a secret, which is masked here. The files themselves still have it.");
  if (patch.length === 0) note("No changes.");
  return EXIT.done;
}

export async function rm(task: string, flags: Flags): Promise<ExitCode> {
  return print(flags, await (await openLibrary()).remove(task), describeRemoval);
}

export async function set(task: string, flags: Flags & { dropUnsent?: boolean }): Promise<ExitCode> {
  if (!flags.dropUnsent)
    throw new BelayError("usage", "There is nothing to change.", "`belay set --help` lists the flags.");
  return print(flags, await (await openLibrary()).set(task, flags), renderSummary);
}

export async function rewind(reference: string, run: string, flags: Flags): Promise<ExitCode> {
  const task = await (await openLibrary()).rewind(reference, run);
  note(`Rewound. The agent is told on its next turn. \`belay rewind ${task.id} undo\` takes it back.`);
  return print(flags, task, renderSummary);
}

export async function gc(flags: Flags & { dryRun?: boolean }): Promise<ExitCode> {
  return print(flags, await (await openLibrary()).gc(flags), ({ archived, kept, keptFolders, layerBytes }) => {
    const verb = flags.dryRun ? "Would reclaim" : "Reclaimed";
    const reclaimed = [
      ...(archived.length > 0 ? [`${verb} the disk of ${archived.join(", ")}. Their records stay.`] : []),
      ...keptFolders.map((folder) => `What Git does not track is in ${safeLine(folder)}.`),
      ...(layerBytes > 0 ? [`${verb} ${formatBytes(layerBytes)} of dependencies that no task uses.`] : []),
    ];
    const reasons = kept.map(({ id, reason }) => `Kept ${id}: ${safeLine(reason)}`);
    return [...(reclaimed.length > 0 ? reclaimed : ["Nothing to reclaim."]), ...reasons].join("\n");
  });
}
