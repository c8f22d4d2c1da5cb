import { BelayError } from "../model/error.ts";
import type { Task } from "../model/task.ts";
import { revertFile, rewindTask, updateFromBase } from "../workflows/restore.ts";
import { flag, id, name, option } from "./fields.ts";
import { changeTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const rewind = operation({
  summary: "Restore the files and commits that a run left; `undo` takes that back",
  input: { task: id, run: id },
  right: "work",
  route: "POST /tasks/{task}/rewind",
  once: true,
  run: (input, store): Promise<Task> =>
    changeTask(store, input.task, (task) => rewindTask(store, task, input.run, input.actor)),
});

export const update = operation({
  summary: "Move a task onto its branch's newest commit; the agent gets any conflicts",
  input: {
    task: id,
    onto: option(name, "ref", "another commit to move it onto"),
    pull: flag("take in what others have pushed to its own branch instead"),
  },
  right: "work",
  route: "POST /tasks/{task}/update",
  once: true,
  run: ({ task: reference, onto, pull, actor }, store): Promise<Task> =>
    changeTask(store, reference, async (task) => {
      if (!pull) return updateFromBase(store, task, onto, actor);
      if (onto) throw new BelayError("usage", "An update has one source.", "name no commit.", { option: "onto" });
      return (await import("../workflows/delivery/follow.ts")).pullBranch(store, task, actor);
    }),
});

export const revert = operation({
  summary: "Take back the task's change to one file; `rewind` with `undo` restores it",
  input: { task: id, path: name },
  right: "work",
  route: "POST /tasks/{task}/revert",
  once: true,
  command: {
    group: "Start work",
    arguments: "<task> <path>",
    shows: "task",
    examples: [{ line: "belay revert 7k2f package.json", does: "Keep the rest of the change, but not this file's" }],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> =>
    changeTask(store, input.task, (task) => revertFile(store, task, input.path, input.actor)),
});
