import type { Task } from "../model/task.ts";
import type { Operation } from "../operations/operation.ts";
import type { OperationName } from "../operations/table.ts";
import type { Command } from "./command.ts";
import { connect } from "./connect.ts";
import { DETACH, launch } from "./launch.ts";
import { print } from "./output.ts";
import { renderSummary } from "./render/summary.ts";

/** The command that an operation defines, if it does. */
export function commandOf(name: OperationName, { summary, input, command }: Operation): Command | undefined {
  if (!command) return undefined;
  const follows = "shows" in command && command.shows === "run";
  return {
    ...command,
    summary,
    input,
    own: follows ? DETACH : {},
    async action(given, flags) {
      if (follows) return launch(flags, (belay, signal) => belay.callWith(name, given, signal) as Promise<Task>);
      const output = await (await connect()).callWith(name, given);
      return print(flags, output ?? {}, () =>
        "print" in command ? command.print(output, given) : renderSummary(output as Task),
      );
    },
  };
}
