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
