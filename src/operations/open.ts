import * as z from "zod";
import { openInEditor } from "../tasks/editor.ts";
import { worktreeOf } from "../tasks/history.ts";
import { id } from "./fields.ts";
import { lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const open = operation({
  summary: "Open the task's worktree in your editor",
  input: { task: id, inTerminal: z.boolean().optional() },
  right: "administer",
  route: "POST /tasks/{task}/open",
  internal: true,

  async run({ task, inTerminal = false }, store): Promise<{ path: string }> {
    const { path } = worktreeOf(store, await lookUp(store, task));
    await openInEditor(path, inTerminal);
    return { path };
  },
});
