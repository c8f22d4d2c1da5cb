import { openLibrary } from "../../library/library.ts";
import type { ControlSet } from "../../model/control.ts";
import { BelayError } from "../../model/error.ts";
import { safeLine } from "../../model/wording.ts";
import { findControl } from "../../runtimes/controls.ts";
import { type ExitCode, type Flags, print } from "../output.ts";
import { clip, paint, table } from "../text.ts";

type ControlFlags = Flags & { reset?: boolean; revision?: number };

export async function controls(
  task: string,
  id: string | undefined,
  word: string | undefined,
  flags: ControlFlags,
): Promise<ExitCode> {
  const belay = await openLibrary();
  const current = await belay.controls(task);
  if (id === undefined) return print(flags, current, renderControls);
  if ((word === undefined) !== Boolean(flags.reset))
    throw new BelayError("usage", `Give ${id} either a value or --reset.`, "see `belay controls --help`.");
  const isSwitch = findControl(current.controls, id)?.type === "boolean" && (word === "true" || word === "false");
  const value = isSwitch ? word === "true" : (word ?? null);
  return print(
    flags,
    await belay.setControl(task, { id, value, revision: flags.revision ?? current.revision }),
    renderControls,
  );
}

function renderControls({ controls, revision }: ControlSet): string {
  if (controls.length === 0) return "This task's session has shown no controls.";
  const rows = controls.map((control) => {
    const choices = control.type === "select" ? control.choices.map(({ value }) => value) : ["true", "false"];
    return [
      safeLine(control.id),
      paint("bold", safeLine(String(control.value ?? "default"))),
      paint("dim", clip(safeLine(choices.join(", ")), 400)),
    ];
  });
  return `${table(rows)}\n${paint("dim", `Revision ${revision}. A change takes effect with the next turn.`)}`;
}
