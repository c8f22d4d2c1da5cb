import * as z from "zod";
import { Failure } from "../../model/error.ts";
import type { Removal } from "../../model/task.ts";
import { describeRemoval } from "../../model/wording.ts";
import { id } from "../../operations/fields.ts";
import { rm as remove } from "../../operations/remove.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { print } from "../output.ts";

export const rm = command({
  ...basedOn(remove),
  group: "Follow it",
  arguments: "<task> [more...]",
  examples: [{ line: "belay rm 7k2f 5h1c", does: "Remove two tasks" }],
  json: "`Removal`. For several tasks, `Removal[]`",
  own: { more: z.array(id).default([]) },
  async action({ task: first }, flags) {
    const belay = await connect();
    if (flags.more.length === 0) return print(flags, await belay.call("rm", { task: first }), describeRemoval);
    // A mistyped id is refused before any task goes.
    const named = await Promise.all([first, ...flags.more].map((task) => belay.call("brief", { task })));
    const removals: Removal[] = [];
    for (const task of new Set(named.map(({ id }) => id)))
      removals.push(
        await belay.call("rm", { task }).catch((error: unknown) => {
          throw removals.length > 0 ? Failure.after(removals.map(describeRemoval).join(" "), error) : error;
        }),
      );
    return print(flags, removals, () => removals.map(describeRemoval).join("\n"));
  },
});
