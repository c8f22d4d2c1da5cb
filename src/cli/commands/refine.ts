import { safe } from "../../model/wording.ts";
import * as operations from "../../operations/refine.ts";
import { catchInterrupt } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { note, print } from "../output.ts";
import { paint } from "../text.ts";

export const refine = command({
  ...basedOn(operations.refine),
  group: "Start work",
  arguments: "<prompt>",
  examples: [
    {
      line: 'belay refine "dates are wrong in exports" | belay run -',
      does: "Have the request made precise, and run the result",
    },
  ],
  json: "`Refinement`",
  async action(input, flags) {
    // Only the title and the prompt go to standard output, so that they can be piped into `belay run -`.
    note(paint("dim", "The agent is reading the repository.", process.stderr));
    const refined = await (await connect()).call("refine", input, catchInterrupt().signal);
    return print(flags, refined, ({ title, prompt }) => safe(`${title}\n\n${prompt}`));
  },
});
