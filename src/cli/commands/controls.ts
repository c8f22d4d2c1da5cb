import * as z from "zod";
import type { ControlSet } from "../../model/control.ts";
import { BelayError } from "../../model/error.ts";
import { safeLine } from "../../model/wording.ts";
import { flag, option } from "../../operations/fields.ts";
import { findControl } from "../../runtimes/controls.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { print } from "../output.ts";
import { clip, paint, table } from "../text.ts";

export const controls = command({
  summary: "Show the session's model, effort and other controls, or change one",
  group: "Follow it",
  arguments: "<task> [control] [value]",
  examples: [
    { line: "belay controls 7k2f", does: "See the controls and their choices" },
    { line: "belay controls 7k2f effort high", does: "Change one, from the next turn on" },
  ],
  json: "`ControlSet`",
  own: {
    task: z.string(),
    control: z.string().optional(),
    value: z.string().optional(),
    reset: flag("withdraw the choice for the control"),
    revision: option(z.int(), "number", "refuse if the controls have changed since"),
  },
  async action(_, { task, control: id, value: word, ...flags }) {
    const belay = await connect();
    const current = await belay.call("controls", { task });
    if (id === undefined) return print(flags, current, renderControls);
    if ((word === undefined) !== Boolean(flags.reset))
      throw new BelayError("usage", `Give ${id} either a value or --reset.`, "see `belay controls --help`.");
    const isSwitch = findControl(current.controls, id)?.type === "boolean" && (word === "true" || word === "false");
    const value = isSwitch ? word === "true" : (word ?? null);
    return print(
      flags,
      await belay.call("setControl", { task, id, value, revision: flags.revision ?? current.revision }),
      renderControls,
    );
  },
});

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
