import * as z from "zod";
import { flag, option } from "../../operations/fields.ts";
import * as operations from "../../operations/follow-up.ts";
import { basedOn, command } from "../command.ts";
import { DETACH, launch } from "../launch.ts";
import { note } from "../output.ts";

export const send = command({
  ...basedOn(operations.send),
  group: "Start work",
  arguments: "<task> [prompt]",
  examples: [
    { line: 'belay send 7k2f "also cover leap years"', does: "Ask for more in the same conversation" },
    { line: "belay send 7k2f --failed-checks --findings", does: "Return the failed checks and the review's findings" },
    { line: 'belay send 7k2f "leave the schema alone" --steer', does: "Correct the turn that is in progress" },
  ],
  json: "`Task`",
  own: {
    findings: flag("send along all of the review's findings"),
    finding: option(z.array(z.int().positive()), "number", "send along one finding"),
    ...DETACH,
  },
  action: (input, flags) =>
    launch(flags, async (belay, signal) => {
      const sent = await belay.call("send", { ...input, findings: flags.findings ? "all" : flags.finding }, signal);
      if (sent.runs?.at(-1)?.state === "queued" && !input.steer)
        note(sent.waiting ? "Queued." : "Queued behind the run in progress.");
      return sent;
    }),
});
