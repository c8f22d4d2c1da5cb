import { safeLine } from "../../model/wording.ts";
import * as operations from "../../operations/open.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { print } from "../output.ts";

export const open = command({
  ...basedOn(operations.open),
  group: "Follow it",
  arguments: "<task>",
  examples: [{ line: "belay open 7k2f", does: "Edit the task's files yourself" }],
  json: "`{path}`",
  action: async ({ task }, flags) =>
    print(flags, await (await connect()).call("open", { task, inTerminal: true }), ({ path }) => safeLine(path)),
});
