import * as z from "zod";
import { isObject } from "../model/json.ts";
import { schedule } from "../scheduler/scheduler.ts";
import type { Terminal } from "../workflows/shell.ts";
import { openShell } from "../workflows/shell.ts";
import { id } from "./fields.ts";
import { lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const shell = operation({
  summary: "Open a shell in the task's sandbox, or run a command there",
  input: { task: id, command: z.array(z.string()).default([]), terminal: z.custom<Terminal>(isObject) },
  right: "widen",
  run: async (input, store): Promise<number> => {
    const code = await openShell(store, await lookUp(store, input.task), input.command, input.terminal, input);
    await schedule(store);
    return code;
  },
});
