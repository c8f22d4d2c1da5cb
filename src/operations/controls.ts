import * as z from "zod";
import type { ControlSet } from "../model/control.ts";
import { changeControl, viewControls } from "../tasks/controls.ts";
import { id, name } from "./fields.ts";
import { CONVERSATIONS, lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const controls = operation({
  summary: "Show the session's model, effort and other controls",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/controls",
  run: async ({ task }, store): Promise<ControlSet> => viewControls(await lookUp(store, task, CONVERSATIONS)),
});

export const setControl = operation({
  summary: "Change a control for the next turn",
  input: { task: id, id: name, value: z.union([z.string(), z.boolean()]).nullable(), revision: z.int() },
  right: "decide",
  route: "PUT /tasks/{task}/controls",
  run: async (input, store): Promise<ControlSet> =>
    changeControl(store, (await lookUp(store, input.task, CONVERSATIONS)).id, input),
});
